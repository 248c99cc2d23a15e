// `npm install --global GIT_URL` cannot work. To build its clone, npm runs another `npm install`
// there, and lets that inherit --global. So the clone gets no dependencies, and a link to it
// replaces the folder that the first install is filling. This says so, and what to do instead.
const isTemporaryClone = "_PACOTE_NO_PREPARE_" in process.env;

if (isTemporaryClone && process.env.npm_config_global === "true") {
  console.error(
    "npm cannot build a git URL during a global install. Run `npm pack GIT_URL`, and then " +
      "`npm install --global` on the tarball that it makes.",
  );
  process.exitCode = 1;
}
