import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { readBytes, textOf } from "@graph/plugin-files";
import { messageOf } from "@graph/spec/errors";
import { type Agent, foldersOf } from "../config/agent.ts";
import { isMedia } from "../context/media.ts";
import { digest } from "../digest.ts";
import { isSpeech } from "../speech/speech-files.ts";
import type { Catalog, Role, Row } from "./catalog.ts";
import { type Found, isTemporary, pathsIn, statAll } from "./files.ts";
import { isThere, type PassedOver } from "./passed-over.ts";

/** What agents keep in an output folder, which may be another's input. */
const OWN_NAME = /^\.(out-\d+[\w.-]*|tool-.*-\d+\.txt|arriving-\w+|agent_context)$|^tool_output$/;
const MOST_NAMED = 20;

export const stampOf = ({ size, mtimeMs }: Omit<Found, "path">): string => `${size}:${mtimeMs}`;

/** The folders that an agent's history comes from. */
export const historyFolders = ({ inputs, output, tool_output }: Agent): string[] => [
  ...new Set([...inputs, ...output, ...(tool_output ? [tool_output] : [])]),
];

/** Keeps the catalog up to date with an agent's folders. Its calls must not overlap. */
export class FolderScanner {
  readonly #agent: Agent;
  readonly #catalog: Catalog;
  readonly #log: (line: string) => void;
  readonly #passedOver: PassedOver;

  constructor(agent: Agent, catalog: Catalog, log: (line: string) => void) {
    this.#agent = agent;
    this.#catalog = catalog;
    this.#log = log;
    this.#passedOver = catalog.passedOver(agent.name, log);
  }

  /** Catches up with what has happened since the last leader. Gives the files that may still be being written. */
  async scan(settleMs: number): Promise<string[]> {
    const { name, stream_output: stream } = this.#agent;
    const list = async (folders: string[]): Promise<Found[]> =>
      statAll((await Promise.all(folders.map(pathsIn))).flat().filter((path) => !isTemporary(path)));
    const files = await list(historyFolders(this.#agent));
    this.#passedOver.forgetMissing();
    await this.passOver((await Promise.all(this.#agent.inputs.map(pathsIn))).flat());
    // One moment for all, or a file that settles meanwhile would be neither read nor watched.
    const now = Date.now();
    const isFresh = ({ mtimeMs }: Found): boolean => Math.abs(now - mtimeMs) < settleMs;
    const known = ({ path }: Found): Row | undefined => this.#catalog.find(name, "user", path);
    // In a copy that was made just now, every file is fresh. One with its old content is not being written.
    const read = (await this.#read(files.filter((file) => !isFresh(file) || known(file)))).filter(
      (file) => !isFresh(file) || known(file)?.hash === file.hash,
    );
    const answers = [
      ...files.filter(({ path }) => this.#rolesOf(path).includes("assistant")),
      ...(await list(stream ? [stream] : [])),
    ];
    const paths = new Set(files.map(({ path }) => path));

    this.#catalog.transaction(() => {
      // A new agent's folders may already hold files. Input that is older than the last answer counts as answered.
      const answeredAt = this.#catalog.register(name)
        ? answers.reduce((last, { mtimeMs }) => Math.max(last, mtimeMs), -1)
        : -1;
      for (const { id, path, role } of this.#catalog.all(name))
        if (!paths.has(path) || !this.#rolesOf(path).includes(role)) this.#catalog.remove(id);
      for (const file of read) this.#enter(file, { isLive: false, isAnswered: file.mtimeMs <= answeredAt });
      const old = read.filter(
        ({ path, mtimeMs }) => mtimeMs <= answeredAt && this.#rolesOf(path).includes("user"),
      );
      if (old.length === 0) return;
      const more = old.length > MOST_NAMED ? ` and ${old.length - MOST_NAMED} more` : "";
      const names = old
        .slice(0, MOST_NAMED)
        .map(({ path }) => path)
        .join(", ");
      this.#log(
        `Inputs that are older than its last output count as answered: ${names}${more}. Touch one to have it answered.`,
      );
    });
    return files.filter(isFresh).map(({ path }) => path);
  }

  /** Enters these changed files in the catalog, and gives those that are new input. */
  async note(paths: readonly string[]): Promise<{ path: string; hash: string }[]> {
    await this.passOver(paths);
    const read = await this.#read(await statAll(paths));
    return this.#catalog.transaction(() => {
      for (const path of paths) {
        const known = this.#catalog.find(this.#agent.name, "user", path);
        if (known && !existsSync(path)) this.#catalog.remove(known.id);
        if (!isThere(path)) this.#passedOver.forget(path);
      }
      return read.filter((file) => this.#enter(file, { isLive: true }));
    });
  }

  /** Logs what is in an input folder and can be no message, whatever it holds. */
  async passOver(paths: readonly string[]): Promise<void> {
    const given = paths.filter(
      (path) => this.#agent.inputs.includes(dirname(path)) && !OWN_NAME.test(basename(path)),
    );
    const files = new Set((await statAll(given)).map(({ path }) => path));
    const own = foldersOf(this.#agent);
    for (const path of given) {
      const isFile = files.has(path);
      if ((isFile && !isTemporary(path)) || own.includes(path) || !isThere(path)) continue;
      const reason = isFile
        ? "has the name of a hidden or temporary file"
        : "is not a regular file. Subfolders are not watched";
      this.#passedOver.report(path, "name", `"${path}" ${reason}.`);
    }
  }

  /** An agent that watches its own output has each file twice: as its answer, and as input. */
  #rolesOf(path: string): Role[] {
    const { inputs, output, tool_output } = this.#agent;
    if (isSpeech(path)) return [];
    const folder = dirname(path);
    const isTool = folder === tool_output && (!output.includes(folder) || basename(path).startsWith("tool-"));
    const own: Role[] = isTool ? ["tool"] : output.includes(folder) ? ["assistant"] : [];
    if (!inputs.includes(folder)) return own;
    // In a folder that is both input and output, a file that the agent did not write is only input.
    const isOwn =
      own.some((role) => this.#catalog.find(this.#agent.name, role, path)) ||
      /^(out|tool)-/.test(basename(path));
    return isOwn ? [...own, "user"] : ["user"];
  }

  /** Hashes the files that have changed and hold text or media. */
  async #read(files: readonly Found[]): Promise<(Found & { hash: string })[]> {
    const read: (Found & { hash: string })[] = [];
    for (const file of files) {
      const { path } = file;
      const isKnown = (role: Role): boolean =>
        this.#catalog.find(this.#agent.name, role, path)?.stamp === stampOf(file);
      if (this.#rolesOf(path).every(isKnown)) continue;
      try {
        const bytes = await readBytes(path, path);
        if (bytes.length > 0 && (isMedia(path) || (await textOf(bytes, path)).trim() !== "")) {
          read.push({ ...file, hash: digest(bytes) });
          this.#passedOver.forget(path);
        } else if (this.#rolesOf(path).includes("user"))
          this.#passedOver.report(path, "empty", `"${path}" is empty.`);
      } catch (error) {
        if (Object(error).code !== "ENOENT") this.#passedOver.report(path, "content", messageOf(error));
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
      // Copying a project changes times and not contents, which is no new input. An edited answer keeps its place.
      // Nor is touching an input that has no answer yet, but that has one which was set aside tried again.
      if (known && (role !== "user" || (known.hash === hash && (!isLive || known.state !== "answered")))) {
        catalog.restamp(known.id, stamp, hash);
        if (!isLive || known.state !== "set-aside") continue;
        catalog.requeue(name, { ...known, stamp });
        isInput = true;
      } else {
        const origin = known?.hash === hash ? null : catalog.originOf(path, hash);
        catalog.add(name, { role, path, stamp, hash, origin }, role === "user" && !isAnswered);
        isInput ||= role === "user";
      }
    }
    return isInput;
  }
}
