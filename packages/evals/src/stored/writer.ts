import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Plan } from "@graph/runtime";
import { makePrivateFolder } from "@graph/runtime/internal";
import { LineWriter, writeJson } from "./files.ts";
import { FILES, type Header, newId, STORED_VERSION, type StoredRow, type StoredRun } from "./format.ts";
import { type Hold, isHeld, takeHold } from "./holder.ts";
import { headersIn, readHeader } from "./reading.ts";
import { Replies } from "./replies.ts";

/** How many evaluations of one file are kept. */
const KEPT = 5;

type Described = Omit<Header, "version" | "id" | "startedAt">;

function makeRoot(root: string): void {
  makePrivateFolder(root);
  // It holds the data and the replies. Any other folder is the user's.
  const ignoreFile = join(dirname(root), ".gitignore");
  if (basename(dirname(root)) === ".graph" && !existsSync(ignoreFile)) writeFileSync(ignoreFile, "*\n");
}

/** Takes the evaluation that was killed, if the last one of the file was, and otherwise a new one. */
function take(root: string, { file, purpose, usesCache }: Described): { id: string; hold: Hold } {
  const alike = headersIn(root).filter(
    (each) => each.file === file && each.purpose === purpose && each.usesCache === usesCache,
  );
  const last = alike.find(({ id }) => !isHeld(join(root, id)));
  const hold = last && last.endedAt === undefined && takeHold(join(root, last.id));
  if (hold) {
    // Its holder may have ended it since it was listed.
    if (readHeader(root, last.id)?.endedAt === undefined) return { id: last.id, hold };
    hold.release();
  }
  const id = newId();
  mkdirSync(join(root, id), { mode: 0o700 });
  return { id, hold: takeHold(join(root, id)) as Hold };
}

/** The folder of an evaluation that this process runs. */
export class EvaluationWriter {
  readonly id: string;
  readonly root: string;
  readonly ledgerFile: string;
  readonly replies: Replies;
  readonly #folder: string;
  readonly #header: Header;
  readonly #hold: Hold;
  readonly #rows: LineWriter;
  readonly #runs: LineWriter;

  constructor(root: string, described: Described) {
    makeRoot(root);
    const { id, hold } = take(root, described);
    const folder = join(root, id);
    this.id = id;
    this.root = root;
    this.#folder = folder;
    this.#hold = hold;
    this.ledgerFile = join(folder, FILES.ledger);
    this.replies = described.usesCache
      ? new Replies(join(root, "cache"))
      : new Replies(join(folder, FILES.replies), hold.number);
    // Anything may have been edited since a kill, so the rows are worked out again, from the replies.
    for (const name of [FILES.rows, FILES.runs, FILES.plans]) this.#remove(join(folder, name));
    mkdirSync(join(folder, FILES.plans), { mode: 0o700 });
    this.#rows = new LineWriter(join(folder, FILES.rows));
    this.#runs = new LineWriter(join(folder, FILES.runs));
    this.#header = { version: STORED_VERSION, id, startedAt: Date.now(), ...described };
    writeJson(join(folder, FILES.header), this.#header);
  }

  /** Gives the id of the run. */
  add(row: Omit<StoredRow, "runId">, run: StoredRun, plan: Plan): string {
    const planFile = run.run && join(this.#folder, FILES.plans, run.run.planHash);
    if (planFile && !existsSync(planFile)) writeJson(planFile, plan);
    const { start, length } = this.#runs.add(run);
    const runId = `${start}-${length}`;
    this.#rows.add({ ...row, runId });
    return runId;
  }

  /** Without an `ending`, the next evaluation of the file goes on with this one. */
  close(ending?: Pick<Header, "isIncomplete">): void {
    try {
      this.#rows.close();
      this.#runs.close();
      if (!ending) return;
      writeJson(join(this.#folder, FILES.header), { ...this.#header, ...ending, endedAt: Date.now() });
      this.#remove(join(this.#folder, FILES.replies));
      this.#prune();
      this.replies.sweep();
    } finally {
      this.#hold.release();
    }
  }

  #prune(): void {
    const { file, purpose } = this.#header;
    const others = headersIn(this.root).filter(
      (each) => each.file === file && each.purpose === purpose && each.id !== this.id,
    );
    const old = others.slice(purpose === "eval" ? KEPT - 1 : 0).map(({ id }) => join(this.root, id));
    for (const folder of old) if (!isHeld(folder)) this.#remove(folder);
    // Nothing reads a search's runs afterwards.
    if (purpose === "tune") this.#remove(this.#folder);
  }

  #remove(path: string): void {
    rmSync(path, { recursive: true, force: true });
  }
}
