import { defineConfig } from "vitest/config";
import projects from "./vitest.workspace.ts";

export default defineConfig({
  ssr: { resolve: { conditions: ["@graph/source", "node", "development|production"] } },
  test: { projects, setupFiles: ["./scripts/clear-credentials.ts"], testTimeout: 30_000 },
});
