import type { DoctorOptions, DoctorReport } from "../care/doctor/report.ts";
import type { Disk } from "../store/disk/disk.ts";

interface Whereabouts {
  home: string;
  /** @internal */
  disk?: Disk | undefined;
}

/** Checks the store in `home`, and repairs it if asked. It works on one that cannot be opened. */
export async function doctor(options: DoctorOptions & Whereabouts): Promise<DoctorReport> {
  const { home, disk, ...rest } = options;
  return (await import("../care/doctor/doctor.ts")).runDoctor(home, rest, disk);
}
