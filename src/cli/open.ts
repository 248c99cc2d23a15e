import { homedir } from "node:os";
import { resolveLayers, type Layer } from "../config/layers.ts";
import { openReverie, type Reverie, type ReverieOptions } from "../library/reverie.ts";
import { homeFolder } from "./home.ts";

/** The user's store, told of the providers' keys and of the `redact` setting. */
export function openHome(
  options: Pick<ReverieOptions, "cwd" | "onWarning">,
  overrides: () => Layer[] = () => [],
): Reverie {
  // Most commands meet no credential, and so never read the configuration for this.
  let redacts: boolean | undefined;
  const readSetting = () => {
    try {
      return resolveLayers([...reverie.configuration().layers(), ...overrides()]).values.redact;
    } catch {
      // A broken file is for the commands that need it to report, and turns nothing off.
      return true;
    }
  };
  const reverie: Reverie = openReverie({
    ...options,
    home: homeFolder(),
    userHome: homedir(),
    redact: () => (redacts ??= readSetting()),
    secrets: [process.env.OPENAI_API_KEY, process.env.ANTHROPIC_API_KEY],
  });
  return reverie;
}
