import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { readBytes, textOf } from "@graph/plugin-files/internal";
import { messageOf } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import { isMedia } from "../context/media.ts";
import { digest } from "../digest.ts";
import type { Catalog, Role } from "./catalog.ts";
import { type Found, isTemporary, pathsIn, statAll } from "./files.ts";

export const stampOf = ({ size, mtimeMs }: Omit<Found, "path">): string => `${size}:${mtimeMs}`;

/** The folders that an agent's history comes from. */
export const historyFolders = ({ inputs, output, tool_output }: Agent): string[] => [
  ...new Set([...inputs, ...output, ...(tool_output ? [tool_output] : [])]),
];

/** Enters an agent's files in the catalog. Its calls must not overlap. */
export class Intake {
  readonly #agent: Agent;
  readonly #catalog: Catalog;
  readonly #log: (line: string) => void;

  constructor(agent: Agent, catalog: Catalog, log: (line: string) => void) {
    this.#agent = agent;
    this.#catalog = catalog;
    this.#log = log;
  }

  /** Catches up with what has happened since the last leader. Gives the files that may still be being written. */
  async scan(settleMs: number): Promise<string[]> {
    const { name, stream_output: stream } = this.#agent;
    const list = async (folders: string[]): Promise<Found[]> =>
      statAll((await Promise.all(folders.map(pathsIn))).flat().filter((path) => !isTemporary(path)));
    const files = await list(historyFolders(this.#agent));
    const isFresh = ({ mtimeMs }: Found): boolean => Math.abs(Date.now() - mtimeMs) < settleMs;
    const read = await this.#read(files.filter((file) => !isFresh(file)));
    const answers = [
      ...files.filter(({ path }) => this.#rolesOf(path).includes("assistant")),
      ...(await list(stream ? [stream] : [])),
    ];
    const paths = new Set(files.map(({ path }) => path));

    this.#catalog.transaction(() => {
      // A new agent's folders may have a past. What is older than their last answer has had one.
      const answeredAt = this.#catalog.enrol(name)
        ? answers.reduce((last, { mtimeMs }) => Math.max(last, mtimeMs), -1)
        : -1;
      for (const { id, path, role } of this.#catalog.all(name))
        if (!paths.has(path) || !this.#rolesOf(path).includes(role)) this.#catalog.remove(id);
      for (const file of read) this.#enter(file, { isLive: false, isAnswered: file.mtimeMs <= answeredAt });
    });
    return files.filter(isFresh).map(({ path }) => path);
  }

  /** True if there is new input among them. */
  async note(paths: readonly string[]): Promise<boolean> {
    const read = await this.#read(await statAll(paths));
    return this.#catalog.transaction(() => {
      for (const path of paths) {
        const known = this.#catalog.find(this.#agent.name, "user", path);
        if (known && !existsSync(path)) this.#catalog.remove(known.id);
      }
      return read.map((file) => this.#enter(file, { isLive: true })).includes(true);
    });
  }

  /** An agent that watches its own output has each file twice: as what it said, and as what it hears. */
  #rolesOf(path: string): Role[] {
    const { inputs, output, tool_output } = this.#agent;
    const folder = dirname(path);
    const isTool = folder === tool_output && (!output.includes(folder) || basename(path).startsWith("tool-"));
    const own: Role[] = isTool ? ["tool"] : output.includes(folder) ? ["assistant"] : [];
    if (!inputs.includes(folder)) return own;
    // In a folder that is both, what the agent did not write is input alone.
    const isOwn =
      own.some((role) => this.#catalog.find(this.#agent.name, role, path)) ||
      /^(out|tool)-/.test(basename(path));
    return isOwn ? [...own, "user"] : ["user"];
  }

  /** Those that have changed and are messages. */
  async #read(files: readonly Found[]): Promise<(Found & { hash: string })[]> {
    const read: (Found & { hash: string })[] = [];
    for (const file of files) {
      const { path } = file;
      const isKnown = (role: Role): boolean =>
        this.#catalog.find(this.#agent.name, role, path)?.stamp === stampOf(file);
      // An empty file has been made and not yet written.
      if (file.size === 0 || this.#rolesOf(path).every(isKnown)) continue;
      try {
        const bytes = await readBytes(path, path);
        if (isMedia(path) || (await textOf(bytes, path)).trim() !== "")
          read.push({ ...file, hash: digest(bytes) });
      } catch (error) {
        if (Object(error).code !== "ENOENT") this.#log(`A file is left out. ${messageOf(error)}`);
      }
    }
    return read;
  }

  #enter(
    file: Found & { hash: string },
    { isLive, isAnswered = false }: { isLive: boolean; isAnswered?: boolean },
  ): boolean {
    const [catalog, { name }, { path, hash }] = [this.#catalog, this.#agent, file];
    const stamp = stampOf(file);
    let isInput = false;
    for (const role of this.#rolesOf(path)) {
      const known = catalog.find(name, role, path);
      if (known?.stamp === stamp) continue;
      // A copy of a project has new times, and that asks nothing anew. A corrected answer stays where it was.
      if (known && (role !== "user" || (!isLive && known.hash === hash)))
        catalog.restamp(known.id, stamp, hash);
      else {
        const origin = known?.hash === hash ? null : catalog.originOf(path, hash);
        catalog.add(name, { role, path, stamp, hash, origin }, role === "user" && !isAnswered);
        isInput ||= role === "user";
      }
    }
    return isInput;
  }
}
