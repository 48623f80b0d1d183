import { defineConfig } from "vitest/config";
import projects from "./vitest.workspace.ts";

export default defineConfig({
  ssr: { resolve: { conditions: ["@graph/source", "node", "development|production"] } },
  test: {
    projects,
    setupFiles: ["./scripts/clear-credentials.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The default leaves a core idle, which is half of a small machine.
    maxWorkers: "100%",
  },
});
