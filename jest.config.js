export default {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.js"],
  transform: { "\\.m?[jt]s$": ["@swc/jest", { jsc: { target: "es2023" } }] },
  // These packages come only as ES modules.
  transformIgnorePatterns: ["/node_modules/(?!stemmer/|node-diff3/|fast-string-)"],
  // Most tests wait for other processes, so no core needs to be kept free.
  maxWorkers: "100%",
  testTimeout: 120_000,
};
