import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { GraphError, messageOf } from "@graph/spec/errors";
import { resolve } from "import-meta-resolve";
import { importModule } from "./node-modules.ts";

const OUR_SCOPE = "@graph/";

function find(name: string, from: string): string | undefined {
  try {
    const url = resolve(name, from);
    return url.startsWith("file:") ? fileURLToPath(url) : undefined;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const isOurs = name.startsWith(OUR_SCOPE);
    if (code === "ERR_MODULE_NOT_FOUND" || (isOurs && code === "ERR_PACKAGE_PATH_NOT_EXPORTED"))
      return undefined;
    throw new GraphError("invalid-module", `Cannot load "${name}": ${messageOf(error)}`);
  }
}

/** Ours are separate packages or parts of the toolkit, and may be installed with the runtime, far from the graph. */
function findOurs(name: string, besideGraph: string): string | undefined {
  const spellings = [name, `${OUR_SCOPE}toolkit/${name.slice(OUR_SCOPE.length)}`];
  for (const from of [besideGraph, import.meta.url]) {
    for (const spelling of spellings) {
      const path = find(spelling, from);
      if (path) return path;
    }
  }
  return undefined;
}

export async function importPackage(name: string, dir: string): Promise<Record<string, unknown>> {
  const besideGraph = pathToFileURL(join(dir, "/")).href;
  const isOurs = name.startsWith(OUR_SCOPE);
  const path = isOurs ? findOurs(name, besideGraph) : find(name, besideGraph);
  if (path) return importModule(path);
  const advice = isOurs
    ? "Check its name. Graph's plugins come with its git URL and its tarballs. Do not ask a registry: the @graph scope there is someone else's."
    : `Install it in "${dir}" or a folder above. For a file, begin with "./".`;
  throw new GraphError("missing-package", `The package "${name}" is not installed. ${advice}`);
}
