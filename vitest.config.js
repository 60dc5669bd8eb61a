import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 has no `await using`, so it is lowered as in the build.
  oxc: { target: "node20", include: /\.[jt]s$/, exclude: /node_modules/ },
  test: {
    include: ["test/**/*.test.js"],
    exclude: ["**/node_modules/**"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
  },
});
