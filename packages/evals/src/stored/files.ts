import {
  closeSync,
  createReadStream,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { linesIn } from "@graph/runtime/internal";

// A process may be killed at any moment, so a file is replaced whole, or grows by lines.

const PRIVATE = 0o600;

const isMissing = (error: unknown): boolean =>
  ["ENOENT", "ENOTDIR"].includes((error as { code?: string }).code ?? "");

/** Undefined if it is missing or damaged. */
export function readJson<Value>(file: string): Value | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) ?? undefined;
  } catch (error) {
    if (isMissing(error) || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function writeJson(file: string, value: unknown): void {
  const draft = `${file}.${crypto.randomUUID()}.tmp`;
  writeFileSync(draft, JSON.stringify(value), { mode: PRIVATE });
  renameSync(draft, file);
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}

/** It passes over a line that was cut off, and finds none in a file that is missing. */
export async function* readLines<Value>(file: string): AsyncGenerator<Value> {
  const stream = createReadStream(file);
  try {
    for await (const line of linesIn(stream)) {
      let value: Value;
      try {
        value = JSON.parse(line);
      } catch {
        continue;
      }
      yield value;
    }
  } catch (error) {
    if (!isMissing(error)) throw error;
  } finally {
    stream.destroy();
  }
}

/** A file with a JSON value on each line. */
export class LineWriter {
  #descriptor: number | undefined;
  #size: number;

  constructor(file: string) {
    this.#descriptor = openSync(file, "a", PRIVATE);
    this.#size = fstatSync(this.#descriptor).size;
    // The last line may have been cut off.
    if (this.#size > 0) this.#write(Buffer.from("\n"));
  }

  /** Gives the line's place, in bytes. */
  add(value: unknown): { start: number; length: number } {
    const [start, bytes] = [this.#size, Buffer.from(`${JSON.stringify(value)}\n`)];
    this.#write(bytes);
    return { start, length: bytes.length };
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #write(bytes: Buffer): void {
    if (this.#descriptor === undefined) throw new Error("The evaluation is closed.");
    writeFileSync(this.#descriptor, bytes);
    this.#size += bytes.length;
  }
}
