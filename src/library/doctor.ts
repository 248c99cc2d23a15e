import type { DoctorOptions, DoctorReport } from "../care/doctor/report.ts";
import type { Disk } from "../store/disk/disk.ts";

/** Checks the store in `home`, and repairs it if asked. It works on one that cannot be opened. */
export async function doctor({
  home,
  disk,
  ...options
}: DoctorOptions & {
  home: string;
  /** @internal */
  disk?: Disk | undefined;
}): Promise<DoctorReport> {
  return (await import("../care/doctor/doctor.ts")).runDoctor(home, options, disk);
}
