import type { DoctorOptions, DoctorReport } from "../care/doctor/report.ts";

/** Checks the store in `home`, and repairs it if asked. It works on one that cannot be opened. */
export async function doctor({
  home,
  ...options
}: DoctorOptions & { home: string }): Promise<DoctorReport> {
  return (await import("../care/doctor/doctor.ts")).runDoctor(home, options);
}
