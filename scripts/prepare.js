// Makes `npm install --global GIT_URL` work. To build a clone, npm runs another `npm install` in
// it, and lets that inherit --global. So the clone gets no dependencies, and the package's place
// is taken by a link to the clone, which npm is about to delete.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { npm_config_global, npm_config_global_prefix, npm_execpath } = process.env;
/** npm sets this only while it builds a temporary clone. A link that `npm link` made must stay. */
const isTemporaryClone = "_PACOTE_NO_PREPARE_" in process.env;

if (npm_config_global === "true" && isTemporaryClone) {
  const place = join(npm_config_global_prefix, "lib/node_modules/reverie");
  if (existsSync(place) && realpathSync(place) === process.cwd()) {
    unlinkSync(place);
    mkdirSync(place);
  }
  const install = ["ci", "--global=false", "--prefix=.", "--include=dev", "--ignore-scripts"];
  execFileSync(process.execPath, [npm_execpath, ...install], { stdio: "inherit" });
}
