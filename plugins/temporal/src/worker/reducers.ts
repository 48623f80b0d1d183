import { isBuiltin } from "node:module";
import { dirname } from "node:path";
import type { DueRun } from "@graph/runtime/driver";
import { build, type Plugin } from "esbuild";
import type { OpenedRun } from "../protocol.ts";

/** A reducer often shares its file with handlers. What only they import is then left out. */
const unusedImports: Plugin = {
  name: "unused-imports",
  setup({ onResolve, resolve }) {
    onResolve({ filter: /^[^./]/ }, async ({ path, pluginData, kind, resolveDir }) => {
      if (pluginData) return undefined;
      if (isBuiltin(path)) return { path, external: true, sideEffects: false };
      const found = await resolve(path, { kind, resolveDir, pluginData: true });
      return found.errors.length > 0 ? undefined : { path: found.path, sideEffects: false };
    });
  },
};

/** The scheduler calls reducers, and cannot wait for an activity. So their code goes to the workflow, as data. */
export function bundleReducers({ reducers }: DueRun): Promise<OpenedRun["reducers"]> {
  return Promise.all(
    reducers.map(async ({ path, ...reference }) => {
      const contents = `export { ${JSON.stringify(reference.name)} as reducer } from ${JSON.stringify(path)}`;
      const { outputFiles } = await build({
        stdin: { contents, resolveDir: dirname(path) },
        bundle: true,
        write: false,
        format: "cjs",
        platform: "node",
        logLevel: "silent",
        plugins: [unusedImports],
      });
      return { ...reference, source: outputFiles[0]?.text ?? "" };
    }),
  );
}
