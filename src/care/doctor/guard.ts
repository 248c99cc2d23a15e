import { ReverieError } from "../../base/errors.ts";
import type { Disk } from "../../store/disk/disk.ts";
import { diagnose, patientAt } from "./examine.ts";

/**
 * Throws `DAMAGED` if a ref is lost or lacks something. What lay behind it looks like litter to a
 * sweep, and is just what a repair works from.
 */
export async function requireIntact(
  home: string,
  disk: Disk,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { problems } = await diagnose(patientAt(home, disk, { signal, isBrief: true }));
  // Damage that hurts no ref is swept away with the rest.
  const hurt = problems.find(({ area }) => area !== "objects" && area !== "repository");
  if (!hurt) return;
  throw new ReverieError("DAMAGED", `The store is damaged at ${hurt.subject}: ${hurt.message}.`, {
    hint: "Nothing was dropped, since a repair may need it. Run `reverie doctor --repair`, then try again.",
  });
}
