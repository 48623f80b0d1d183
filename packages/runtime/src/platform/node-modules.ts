import { access } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { GraphError } from "@graph/spec/errors";

type Module = Record<string, unknown>;

let typeScriptLoader: Promise<(url: string) => Promise<Module>> | undefined;

/** One namespace for all files: they share the modules that they import, and the program's own imports are left alone. */
async function createLoader(): Promise<(url: string) => Promise<Module>> {
  // An app's bundler must leave these to Node: tsx has a binary, and may not be installed. Turbopack reads this mark too.
  const [esm, cjs] = await Promise.all([
    import(/* webpackIgnore: true */ "tsx/esm/api"),
    import(/* webpackIgnore: true */ "tsx/cjs/api"),
  ]).catch(() => {
    throw new GraphError(
      "missing-package",
      'Running a TypeScript file needs the package "tsx". Install it: npm install tsx',
    );
  });
  const namespace = crypto.randomUUID();
  cjs.register({ namespace });
  const scoped = esm.register({ namespace });
  return (url) => scoped.import(url, import.meta.url);
}

export async function importModule(path: string, version?: string): Promise<Module> {
  await access(path).catch(() => {
    throw new GraphError("missing-file", `There is no file "${path}".`);
  });
  const url = pathToFileURL(path).href;
  if (!/\.[cm]?tsx?$/.test(path)) return import(/* @vite-ignore */ /* webpackIgnore: true */ url);
  typeScriptLoader ??= createLoader();
  return (await typeScriptLoader)(version === undefined ? url : `${url}?version=${version}`);
}
