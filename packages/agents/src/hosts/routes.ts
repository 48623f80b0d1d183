import { isAbsolute, join, normalize, relative } from "node:path";
import * as v from "valibot";
import { type Agent, folderAt } from "../config/agent.ts";
import type { Config } from "../config/load.ts";

/**
 * An agent's folders, as other hosts know them. A folder's name is its path as the config has it, since each machine
 * has a working folder, a home and links of its own.
 */
export const OUTLINE = v.object({
  name: v.string(),
  inputs: v.array(v.string()),
  /** Its instructions and its history. */
  reads: v.array(v.string()),
  writes: v.array(v.string()),
});
export type Outline = v.InferOutput<typeof OUTLINE>;

/** A folder here that agents on another host read. */
export interface Route {
  host: string;
  name: string;
  path: string;
  /** Those that take its files as input. */
  agents: string[];
}

export const isWithin = (dir: string, path: string): boolean => !/^\.\.(\/|$)/.test(relative(dir, path));

export function outlineOf({ name, written }: Agent, { dir, agents }: Config): Outline {
  // Commands and tools spawn agents with absolute paths.
  const isSpawned = !agents.some((agent) => agent.name === name);
  const nameOf = (path: string): string =>
    normalize(isSpawned && isAbsolute(path) && isWithin(dir, path) ? relative(dir, path) : path).replace(
      /(?<=.)\/$/,
      "",
    );
  const names = (...paths: (string | string[] | undefined)[]): string[] =>
    paths.flatMap((each) => each ?? []).map(nameOf);
  const [output] = names(written.output);
  const results = written.tool_output ?? (output && join(output, "tool_output"));
  return {
    name,
    inputs: names(written.inputs),
    reads: names(written.system, written.output, results),
    writes: names(output, results, written.stream_output),
  };
}

/** Where the outlines' folders are on this machine, by name. */
export function foldersNamed(names: readonly string[], dir: string): Map<string, string> {
  return new Map(names.map((name) => [name, folderAt(name, dir)]));
}

/**
 * Any file in an input folder is sent, whoever wrote it. Instructions and history are sent only from a folder that an
 * agent here writes, since each machine has its own copy of the project's files.
 * A name from the store selects one of the folders of `here` or `config`, and never adds one.
 */
export function routesOf(
  config: Config,
  here: readonly Outline[],
  elsewhere: ReadonlyMap<string, readonly Outline[]>,
): Route[] {
  const all = [...here, ...config.agents.map((agent) => outlineOf(agent, config))];
  const known = foldersNamed(
    all.flatMap(({ inputs, reads, writes }) => [...inputs, ...reads, ...writes]),
    config.dir,
  );
  const written = new Set(here.flatMap(({ writes }) => writes.map((name) => known.get(name))));
  return [...elsewhere].flatMap(([host, outlines]) => {
    const routes = new Map<string, Route>();
    const add = (name: string, agents: string[]): void => {
      const path = known.get(name);
      if (path === undefined || (agents.length === 0 && !written.has(path))) return;
      const route = routes.get(path) ?? { host, name, path, agents: [] };
      routes.set(path, route);
      route.agents.push(...agents);
    };
    for (const { name, inputs } of outlines) for (const folder of inputs) add(folder, [name]);
    for (const { reads } of outlines) for (const folder of reads) add(folder, []);
    return [...routes.values()];
  });
}
