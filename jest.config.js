export default {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.js"],
  transform: { "\\.[jt]s$": ["@swc/jest", { jsc: { target: "es2023" } }] },
  testTimeout: 120_000,
};
