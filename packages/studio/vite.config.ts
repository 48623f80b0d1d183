import { defaultClientConditions, defineConfig } from "vite";

export default defineConfig({
  root: "src",
  // Relative, so that the page works wherever the server is mounted.
  base: "./",
  resolve: { conditions: ["@graph/source", ...defaultClientConditions] },
  // The validator loads its formats on demand, which only a module can.
  worker: { format: "es" },
  logLevel: "warn",
  build: {
    outDir: "../dist/page",
    emptyOutDir: true,
    license: { fileName: "THIRD-PARTY-LICENSES.md" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    // The directive is for server rendering, which this page has none of.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
