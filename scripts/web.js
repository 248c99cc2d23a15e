// Bundles the web page into dist/web, with all that it needs: it makes no request to another host.
import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { licensesOf } from "./licenses.js";

export async function buildWebPage() {
  rmSync("dist/web", { recursive: true, force: true });
  const { metafile } = await build({
    entryPoints: [
      { in: "src/web/main.tsx", out: "page" },
      { in: "src/web/styles/page.css", out: "page" },
      { in: "src/web/index.html", out: "index" },
      { in: "src/web/icon.svg", out: "icon" },
    ],
    outdir: "dist/web",
    loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
    assetNames: "[name]",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    metafile: true,
    logLevel: "warning",
  });
  writeFileSync("dist/web/licenses.txt", licensesOf([metafile]));
  return metafile;
}
