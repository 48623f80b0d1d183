import { graph } from "@graph/codegen/vite";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [graph()],
  build: { ssr: "src/main.ts" },
  ssr: { external: true },
});
