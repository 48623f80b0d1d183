import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, extname, join } from "node:path";
import type { JournalEvent, Plan, RunEvent } from "@graph/runtime";
import { makePrivate, makePrivateFolder } from "@graph/runtime/internal";
import { AnswerFilter } from "@graph/server/internal";
import type { Agent } from "../config/agent.ts";
import { digest } from "../digest.ts";
import { isSpeech } from "../speech/speech-files.ts";
import { finishedCalls } from "../turns/calls.ts";
import type { Catalog, Row, Turn } from "./catalog.ts";
import { stampOf } from "./scanner.ts";

const PRIVATE = 0o600;

/** Writes the files of one turn. It is synchronous, so nothing can see a renamed file before the catalog has it. */
export class Outputs {
  readonly #agent: Agent;
  readonly #catalog: Catalog;
  readonly #turn: Turn;
  readonly #hidden: string | undefined;
  #stream: number | undefined;
  #answerFilter: AnswerFilter | undefined;

  constructor(agent: Agent, catalog: Catalog, turn: Turn) {
    this.#agent = agent;
    this.#catalog = catalog;
    this.#turn = turn;
    this.#hidden = agent.output[0] && join(agent.output[0], `.out-${turn.time}.txt`);
  }

  /**
   * Opens the stream file. For a `graph` it gets only the answer: drafts and tool calls may be what a gate is there to
   * stop.
   */
  open(graph: Plan | undefined): void {
    this.#answerFilter = graph && new AnswerFilter(graph);
    const { stream_output: folder } = this.#agent;
    const path = folder ? join(folder, `out-${this.#turn.time}.txt`) : this.#hidden;
    if (path === undefined) return;
    makePrivateFolder(dirname(path));
    this.#stream = openSync(path, "w", PRIVATE);
  }

  write(event: RunEvent): void {
    if (this.#stream === undefined) return;
    if (this.#answerFilter)
      for (const { text } of this.#answerFilter.hear(event)) writeSync(this.#stream, text);
    else if (event.event === "token") writeSync(this.#stream, event.text);
    else if (event.event === "tool_call" && !this.#agent.consume_tool_calls)
      writeSync(this.#stream, `\n${JSON.stringify({ name: event.tool, arguments: event.args })}\n`);
  }

  finish(answer: string): void {
    if (this.#stream === undefined) return;
    for (const { text } of this.#answerFilter?.finish(answer) ?? []) writeSync(this.#stream, text);
  }

  close(): void {
    if (this.#stream !== undefined) closeSync(this.#stream);
    this.#stream = undefined;
  }

  /** Writes a file for each tool result, and returns the paths. Any that were written before a crash are kept. */
  writeToolResults(events: readonly JournalEvent[]): string[] {
    const { tool_output: folder } = this.#agent;
    const calls = finishedCalls(events);
    if (folder === undefined || calls.length === 0) return [];
    makePrivateFolder(folder);
    return calls.map(({ call, text }, index) => {
      const name = `tool-${call.name}-${index}-${this.#turn.time}.txt`;
      const path = join(folder, name);
      if (!existsSync(path)) {
        writeFileSync(join(folder, `.${name}`), text, { mode: PRIVATE });
        renameSync(join(folder, `.${name}`), path);
      }
      this.#enter("tool", path, call);
      return path;
    });
  }

  /** Writes the whole answer to the hidden file, and records its final name. With no answer, it removes the file. */
  stage(text: string): void {
    const [hidden, turn] = [this.#hidden, this.#turn];
    if (hidden === undefined || turn.staged !== undefined) return;
    if (text.trim() === "") {
      rmSync(hidden, { force: true });
      return;
    }
    makePrivateFolder(dirname(hidden));
    writeFileSync(hidden, text, { flush: true, mode: PRIVATE });
    turn.staged = freeName(dirname(hidden), turn.pattern, turn.time);
    this.#catalog.setTurn(this.#agent.name, turn);
  }

  /** Writes the answer's other files to hidden names, and records their final ones. */
  stageMedia(files: readonly [name: string, bytes: Uint8Array][]): void {
    const [folder] = this.#agent.output;
    if (folder === undefined || files.length === 0) return;
    makePrivateFolder(folder);
    for (const [name, bytes] of files)
      writeFileSync(join(folder, `.${name}`), bytes, { flush: true, mode: PRIVATE });
    this.#turn.media = files.map(([name]) => name);
    this.#catalog.setTurn(this.#agent.name, this.#turn);
  }

  /** Renames the hidden files to their final names, the text last. Returns those paths. */
  publish(): string[] {
    const [hidden, { staged, media = [] }] = [this.#hidden, this.#turn];
    if (hidden === undefined) return [];
    const paths = media.flatMap((name) => this.#publish(join(dirname(hidden), `.${name}`), name));
    return staged === undefined ? paths : [...paths, ...this.#publish(hidden, staged)];
  }

  #publish(hidden: string, staged: string): string[] {
    let path = join(dirname(hidden), staged);
    if (existsSync(hidden)) {
      // After a crash, the name may have been taken meanwhile.
      if (existsSync(path)) path = join(dirname(hidden), freeName(dirname(hidden), staged, this.#turn.time));
      renameSync(hidden, path);
    }
    if (!existsSync(path)) return [];
    if (!isSpeech(path)) this.#enter("assistant", path);
    return [path];
  }

  #enter(role: Row["role"], path: string, call?: Row["call"]): void {
    const { place, origin } = this.#turn;
    const row = {
      role,
      path,
      stamp: stampOf(statSync(path)),
      hash: digest(readFileSync(path)),
      place,
      origin,
      call,
    };
    this.#catalog.add(this.#agent.name, row, false);
  }
}

/** Shuts other users out of what the agent's turns wrote. The folders, and the other files in them, may be the user's. */
export function makeOutputsPrivate({ name, stream_output: streams }: Agent, catalog: Catalog): void {
  for (const { role, origin, path } of catalog.all(name))
    if (role !== "user" && origin !== null) makePrivate(path);
  if (streams === undefined) return;
  for (const file of readdirSync(streams)) if (/^out-\d+\.txt$/.test(file)) makePrivate(join(streams, file));
}

/** No file is ever replaced: a name that is taken gets `_1`, `_2` and so on. */
function freeName(folder: string, pattern: string, time: number): string {
  let name = pattern.replaceAll("{timestamp}", String(time));
  if (pattern.includes("{turn}")) {
    const literals = pattern.split(/\{(?:turn|timestamp)\}/).map((part) => part.replace(/\W/g, "\\$&"));
    const earlier = new RegExp(`^${literals.join("\\d+")}$`);
    name = name.replaceAll("{turn}", String(readdirSync(folder).filter((each) => earlier.test(each)).length));
  }
  const extension = extname(name);
  let free = name;
  for (let count = 1; existsSync(join(folder, free)); count++)
    free = `${name.slice(0, name.length - extension.length)}_${count}${extension}`;
  return free;
}
