import { formats } from "@graph/formats";
import type { JournalEvent } from "@graph/runtime";
import { GraphError, messageOf } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { readTextFile } from "./text-file.ts";

/** The newest journal layout that this reads. */
const KNOWN_VERSION = 2;
const LARGEST_MB = 256;

const isEvent = (value: Json): boolean =>
  isObject(value) &&
  typeof value.event === "string" &&
  [value.node, value.choice, value.status].every((text) => text === undefined || typeof text === "string");

async function inAnotherShape(trace: JsonObject): Promise<Json | undefined> {
  for (const format of formats) {
    const events = await format.readTrace?.(trace);
    if (events) return events;
  }
  return undefined;
}

/** The events in a file that `--trace` wrote. */
export async function readTraceFile(path: string): Promise<JournalEvent[]> {
  const text = await readTextFile(path, LARGEST_MB);
  const invalid = (problem: string): GraphError =>
    new GraphError(
      "invalid-trace",
      `"${path}" is not a trace: ${problem}. "graph run --trace FILE" writes one.`,
    );
  let trace: Json;
  try {
    trace = JSON.parse(text);
  } catch (error) {
    throw invalid(messageOf(error));
  }
  const events = isObject(trace) ? ((await inAnotherShape(trace)) ?? trace.events) : undefined;
  if (!isList(events)) throw invalid('it has no list of "events"');
  if (events.some((event) => isObject(event) && Number(event.version) > KNOWN_VERSION))
    throw new GraphError(
      "newer-version",
      `"${path}" was written by a newer version of Graph. Upgrade to open it.`,
    );
  const wrong = events.findIndex((event) => !isEvent(event));
  if (wrong >= 0) throw invalid(`entry ${wrong + 1} of "events" is not an event`);
  return events as unknown as JournalEvent[];
}
