import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";

function notice(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `## ${name} - ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : ""}\n`;
}

/** Vite lists the licences of what is in the page, and leaves out what is only in its worker. */
export function workerLicences(): Plugin {
  return {
    name: "worker-licences",
    generateBundle() {
      const folders = [...this.getModuleIds()].flatMap(
        (id) => /^[^\0]*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? [],
      );
      const source = [...new Set(folders)].sort().map(notice).join("\n");
      this.emitFile({ type: "asset", fileName: "THIRD-PARTY-LICENSES-worker.md", source });
    },
  };
}
