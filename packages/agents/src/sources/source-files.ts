import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { makePrivateFolder } from "@graph/runtime/internal";
import type { Source } from "../config/sources.ts";
import { digest } from "../digest.ts";
import type { Catalog, Row } from "../folders/catalog.ts";
import type { Marks } from "../folders/marks.ts";
import type { Kind } from "./progress.ts";

const EXTENSIONS = { speech: "wav", frame: "jpg" };

/** A file that a source wrote. Its path starts from the project's folder. */
type Written = [time: number, kind: Kind, path: string, hash: string, isLive?: boolean];

export type Keeping = Pick<Source, "name" | "max_backlog" | "keep_files">;

/** What another host is told of a file from a live source, so that its copies keep to the same limits. */
export type Live = Keeping & { kind: Kind };

export interface FilesContext {
  agent: string;
  /** The project's folder. */
  dir: string;
  /** The agent's first input folder. */
  folder: string;
  catalog: Catalog;
  nextTime(): number;
  /** Whether the turn in progress has this input, or may be about to. */
  isTaken(row: Row): boolean;
}

function holds(path: string, hash: string): boolean {
  return Boolean(statSync(path, { throwIfNoEntry: false })?.isFile()) && digest(readFileSync(path)) === hash;
}

/** The files of one source. It keeps a list of them, and removes no other file, nor one that has been changed. */
export class SourceFiles {
  readonly #source: Keeping;
  readonly #context: FilesContext;
  readonly #marks: Marks;
  /** Oldest first. */
  readonly #written: Set<Written>;
  readonly #hidden: string;
  readonly #onAged: (path: string, kind: Kind) => void;

  constructor(source: Keeping, context: FilesContext, onAged: (path: string, kind: Kind) => void) {
    const { agent, catalog, folder } = context;
    this.#source = source;
    this.#context = context;
    this.#onAged = onAged;
    this.#marks = catalog.sourceFiles(agent, source.name);
    const written = [...this.#marks.all()].map((key): Written => JSON.parse(key));
    this.#written = new Set(written.sort((a, b) => a[0] - b[0]));
    this.#hidden = join(folder, `.source-${digest(`${agent}\n${source.name}`).slice(0, 16)}`);
  }

  /** Finishes a write that a kill cut off. Gives the file's path, if it was whole. */
  recover(): string | undefined {
    const last = [...this.#written].at(-1);
    if (last && !existsSync(this.#pathOf(last)) && holds(this.#hidden, last[3])) {
      renameSync(this.#hidden, this.#pathOf(last));
      return this.#pathOf(last);
    }
    rmSync(this.#hidden, { force: true });
    return undefined;
  }

  /** What `alongside` writes to the catalog is stored if and only if the file comes to be. Gives the file's path. */
  write(kind: Kind, bytes: Buffer, isLive: boolean, alongside: () => void): string {
    const { catalog, dir, folder, nextTime } = this.#context;
    let [time, path] = [0, ""];
    do {
      time = nextTime();
      path = join(folder, `${this.#source.name}-${time}.${EXTENSIONS[kind]}`);
    } while (existsSync(path));
    const written: Written = [time, kind, relative(dir, path), digest(bytes), isLive];
    makePrivateFolder(folder);
    writeFileSync(this.#hidden, bytes, { mode: 0o600 });
    catalog.transaction(() => {
      this.#marks.add(JSON.stringify(written));
      alongside();
    });
    this.#written.add(written);
    renameSync(this.#hidden, path);
    return path;
  }

  /** Lists a copy that has come from the source's host. */
  adopt(kind: Kind, path: string, hash: string): void {
    const written: Written = [this.#context.nextTime(), kind, relative(this.#context.dir, path), hash, true];
    this.#marks.add(JSON.stringify(written));
    this.#written.add(written);
  }

  /** Undefined unless the source wrote this file, with this content. */
  find(path: string, hash: string): { live?: Live } | undefined {
    const { name, max_backlog, keep_files } = this.#source;
    const found = [...this.#written].findLast((each) => each[3] === hash && this.#pathOf(each) === path);
    return found && { live: found[4] ? { name, max_backlog, keep_files, kind: found[1] } : undefined };
  }

  get isAnswered(): boolean {
    const last = [...this.#written].at(-1);
    return !last || this.#rowOf(last)?.state !== "pending";
  }

  /** Removes the oldest files that wait for a turn, if too many do. Of frames only the newest is worth one. */
  dropBacklog(kind: Kind): number {
    const waiting = this.#ofKind(kind).filter((written) => {
      const row = this.#rowOf(written);
      return row?.state === "pending" && !this.#context.isTaken(row);
    });
    const late = waiting.slice(0, kind === "frame" ? -1 : -this.#source.max_backlog);
    return late.filter((written) => this.#remove(written)).length;
  }

  /** Removes the oldest files that have had their turn, if there are too many. Gives the time of the last to go. */
  removeOld(kind: Kind): number | undefined {
    const done = this.#ofKind(kind).filter((written) => this.#rowOf(written)?.state !== "pending");
    const old = done.slice(0, -this.#source.keep_files);
    for (const written of old) if (this.#remove(written)) this.#onAged(this.#pathOf(written), kind);
    return old.at(-1)?.[0];
  }

  #ofKind(kind: Kind): Written[] {
    return [...this.#written].filter((written) => written[1] === kind);
  }

  #pathOf([, , path]: Written): string {
    return resolve(this.#context.dir, path);
  }

  #rowOf(written: Written): Row | undefined {
    return this.#context.catalog.find(this.#context.agent, "user", this.#pathOf(written));
  }

  #remove(written: Written): boolean {
    const [path, row] = [this.#pathOf(written), this.#rowOf(written)];
    // After a change of `inputs`, those in the earlier folder are the user's to keep.
    const isOurs = dirname(path) === this.#context.folder && holds(path, written[3]);
    if (isOurs) rmSync(path, { force: true });
    if (isOurs && row) this.#context.catalog.remove(row.id);
    this.#marks.remove(JSON.stringify(written));
    this.#written.delete(written);
    return isOurs;
  }
}
