import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { JournalEvent } from "@graph/runtime";

/** The fastest level that finds a reply again in its result. Deflate's fastest takes three times as long. */
const QUALITY = 1;

/** `lines` has a JSON list of events on each line. */
export function pack(lines: string): Uint8Array {
  return brotliCompressSync(lines, {
    params: { [constants.BROTLI_PARAM_QUALITY]: QUALITY },
  });
}

export function textOf(row: string | Uint8Array): string {
  return typeof row === "string" ? row : brotliDecompressSync(row).toString();
}

/** The events in a row of the journal, packed or not. */
export function unpack(row: string | Uint8Array): JournalEvent[] {
  return typeof row === "string" ? JSON.parse(row) : eventsIn(textOf(row));
}

export function eventsIn(lines: string): JournalEvent[] {
  return lines.split("\n").flatMap((line) => JSON.parse(line));
}
