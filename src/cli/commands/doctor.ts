import type { Command } from "../command.ts";

export const doctorCommand: Command = {
  name: "doctor",
  summary: "Check the store for damage, and mend it on request",
  flags: ["repair", "from", "full"],
  examples: [
    "doctor",
    "doctor --full",
    "doctor --repair",
    "doctor --repair --from last-week.bundle",
  ],
  run: async (cli) => (await import("../care/doctor.ts")).showDoctor(cli),
};
