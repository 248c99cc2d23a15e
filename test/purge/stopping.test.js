import { failure, idleSession, newWorld } from "../support/library.js";
import { SECRET } from "./support.js";

test("a purge that is stopped says so, and can be run again", async () => {
  const reverie = newWorld().open();
  await idleSession(reverie, {}, `${SECRET} is my password`);
  const purge = (signal) => reverie.store.purge({ text: SECRET }, { confirm: () => true, signal });
  await expect(purge(AbortSignal.abort())).rejects.toEqual(failure("INTERRUPTED", "purge"));
  expect((await purge()).objects_scanned).toBeGreaterThan(0);
});
