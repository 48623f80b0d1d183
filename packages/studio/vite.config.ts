import { defaultClientConditions, defineConfig } from "vite";
import { workerLicences } from "./worker-licences.ts";

export default defineConfig({
  root: "src",
  // Relative, so that the page works wherever the server is mounted.
  base: "./",
  resolve: { conditions: ["@graph/source", ...defaultClientConditions] },
  // The validator loads its formats on demand, which only a module can.
  worker: {
    format: "es",
    plugins: () => [workerLicences()],
    rolldownOptions: { checks: { ineffectiveDynamicImport: false } },
  },
  logLevel: "warn",
  build: {
    outDir: "../dist/page",
    emptyOutDir: true,
    license: { fileName: "THIRD-PARTY-LICENSES.md" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    // The libraries' directives are for server rendering, and the spec's lazy imports are for the runtime.
    rolldownOptions: { checks: { moduleLevelDirective: false, ineffectiveDynamicImport: false } },
  },
});
