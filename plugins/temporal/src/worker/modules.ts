import { isBuiltin } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
import type { OpenedRun } from "../protocol.ts";
import type { DueRun } from "../work.ts";

// The scheduler calls reducers and a format's schedule, and cannot wait for an activity. So their code goes to the
// workflow, as text.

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

async function bundle(path: string, name: string, alias: string): Promise<string> {
  const contents = `export { ${JSON.stringify(name)} as ${alias} } from ${JSON.stringify(path)}`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: dirname(path) },
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    logLevel: "silent",
    plugins: [unusedImports],
  });
  return outputFiles[0]?.text ?? "";
}

export function bundleReducers({ reducers }: DueRun): Promise<OpenedRun["reducers"]> {
  return Promise.all(
    reducers.map(async ({ path, ...reference }) => ({
      ...reference,
      source: await bundle(path, reference.name, "reducer"),
    })),
  );
}

/** By URL. A schedule is part of an installed format, so it does not change while the process lives. */
const schedules = new Map<string, Promise<string>>();

export function bundleSchedule(url: string): Promise<string> {
  const source = schedules.get(url) ?? bundle(fileURLToPath(url), "schedule", "schedule");
  schedules.set(url, source);
  source.catch(() => schedules.delete(url));
  return source;
}
