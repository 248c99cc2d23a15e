// A bundle holds copies of other packages, so their licences go with it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** None of these puts terms on reverie's own code. Bundling anything else fails the build. */
const PERMISSIVE = /^(MIT|ISC|Zlib|0BSD|BSD-[23]-Clause|Apache-2\.0|BlueOak-1\.0\.0|OFL-1\.1)$/;

/** The notices of every package that esbuild read for the bundles that `metafiles` describe. */
export function licensesOf(metafiles) {
  const folders = metafiles
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const notices = new Set(Array.from(new Set(folders), noticeOf));
  return [...notices].sort().join("\n\n");
}

function noticeOf(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8");
  const { name, version, license, author, repository } = JSON.parse(read("package.json"));
  const terms = String(license).match(/[^\s()]+/g);
  if (!terms.every((term) => term === "AND" || PERMISSIVE.test(term)))
    throw new Error(`${name} is bundled, and its licence, ${license}, is not known to allow that`);

  const texts = readdirSync(folder)
    .filter((file) => /^(licen[sc]e|notice)/i.test(file))
    .map(read);
  if (texts.length === 0) {
    const source = [author?.name ?? author, repository?.url ?? repository].filter(Boolean);
    texts.push(`The package holds no licence file. It is from ${source.join(", ")}.\n`);
  }
  return [`# ${name} ${version} (${license})`, ...texts].join("\n\n");
}
