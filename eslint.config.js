import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

/** The folders of `src`, highest first. A folder may import only from those after it. */
const layers = [
  "cli",
  "server",
  "web",
  "mcp",
  "adapters",
  "library",
  "reports",
  "agent",
  "care",
  "sync",
  "importers",
  "purge",
  "indexes",
  "work",
  "config",
  "sessions",
  "workspace",
  "memory",
  "projects",
  "store",
  "secrets",
  "base",
];

const importsPointDown = layers.map((layer, depth) => {
  const above = [...layers.slice(0, depth).map((name) => `${name}/`), "index\\.ts"];
  const patterns = [{ regex: `^(\\.\\./)+(${above.join("|")})`, message: "Imports point down." }];
  // The page takes the API's types from the library's surface, and none of its code.
  if (layer === "web") patterns[0].allowTypeImports = true;
  if (layer === "store") {
    patterns.push({ regex: "^(node:)?fs(/|$)", message: "The store reaches files through Disk." });
  }
  return {
    files: [`src/${layer}/**`],
    ignores: ["src/store/disk/node-disk.ts"],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
});

export default defineConfig(
  { ignores: ["dist", "*/dist", "coverage"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
  { files: ["src/web/**", "test/web/**"], languageOptions: { globals: globals.browser } },
  { files: ["test/**"], languageOptions: { globals: globals.jest } },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/switch-exhaustiveness-check": [
        "error",
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    // The library is silent: only the command line prints, exits or reads the environment.
    files: ["src/**"],
    ignores: ["src/cli/**"],
    rules: {
      "no-console": "error",
      "no-restricted-properties": [
        "error",
        ...["env", "argv", "cwd", "exit", "stdin", "stdout", "stderr"].map((property) => ({
          object: "process",
          property,
        })),
      ],
    },
  },
  importsPointDown.slice(1),
);
