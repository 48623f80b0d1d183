import { lstat, writeFile } from "node:fs/promises";
import { GraphError } from "@graph/spec/errors";
import { usageError } from "../errors.ts";
import { fileError } from "../inputs/text-file.ts";
import { checkWritable } from "../running/trace.ts";

const taken = (path: string): GraphError =>
  new GraphError("file-exists", `"${path}" exists already. Choose another name, or replace it with --force.`);

/** Refuses, before anything is spent, a path that the graph could not go to. */
export async function checkTarget(path: string, force: boolean): Promise<void> {
  if (/\.json$/i.test(path)) throw usageError('The graph is written as YAML. End its name in ".graph.yaml".');
  if (!force && (await lstat(path).catch(() => undefined))) throw taken(path);
  await checkWritable(path);
}

/** The file may have appeared while the model was writing. */
export async function writeTarget(path: string, yaml: string, force: boolean): Promise<void> {
  await writeFile(path, yaml, { flag: force ? "w" : "wx" }).catch((error) =>
    Promise.reject(error.code === "EEXIST" ? taken(path) : fileError("write", path, error)),
  );
}

export function checkForce({ force, output }: { force?: boolean; output?: string }): void {
  if (force && output === undefined)
    throw usageError("--force replaces the file in -o. Without -o, nothing is written.");
}
