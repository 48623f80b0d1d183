import type { ErrorInfo } from "@graph/spec/errors";
import { mapTexts } from "@graph/spec/json";
import type { JournalEvent, RunEvent } from "../events.ts";
import type { Environment } from "./environment.ts";
import { filled, MARK } from "./references.ts";

/** The fields of events that hold data. The others name parts of the graph, which must be found whatever they are called. */
const DATA = new Set(
  "value writes error text system prompt message reason skipped args parts attachments made files input vars memory adopted remembered mock set carried turns state".split(
    " ",
  ),
);

export function mapData<Event extends RunEvent>(event: Event, change: (data: unknown) => unknown): Event {
  let copy: Event | undefined;
  for (const field in event) {
    if (!DATA.has(field)) continue;
    const changed = change(event[field]);
    if (changed === event[field]) continue;
    copy ??= { ...event };
    copy[field] = changed as Event[typeof field];
  }
  return copy ?? event;
}

/** A message is for people, and may quote the start of a value, so it is hidden for good. */
export function withSafeMessage(error: ErrorInfo, { secrets }: Environment): ErrorInfo {
  const message = secrets.hideCut(error.message);
  return message === error.message ? error : { ...error, message };
}

function withSafeError<Event extends RunEvent>(event: Event, environment: Environment): Event {
  return "error" in event && event.error
    ? { ...event, error: withSafeMessage(event.error, environment) }
    : event;
}

export function hideEvent<Event extends RunEvent>(event: Event, environment: Environment): Event {
  const hide = <T>(data: T): T => environment.hide(data);
  if (event.event !== "run_start" || !event.memoryVersions)
    return mapData(withSafeError(event, environment), hide);
  // Searching all of a large memory for credentials would cost each run more than the last, and few listeners read it.
  const { memory, ...rest } = event;
  return Object.defineProperty(mapData(rest as unknown as Event, hide), "memory", {
    enumerable: true,
    get: () => hide(memory),
  }) as Event;
}

type Conceal = <T>(data: T) => T;

/** An event as it is stored. `conceal` is given each field that holds data. */
export function concealEvent(event: JournalEvent, environment: Environment, conceal: Conceal): JournalEvent {
  // Most events are of these three kinds, and going through their fields would add a quarter to the cost of a node.
  if (event.event === "start" || event.event === "done") return event;
  if (event.event === "result" && !event.writes && event.skipped === undefined) {
    const value = conceal(event.value);
    return value === event.value ? event : { ...event, value };
  }
  return mapData(withSafeError(event, environment), conceal);
}

/** What a store has, as people see it: with `${NAME}` for each credential. */
export function shown<T>(stored: T): T {
  return mapTexts(stored, (text) => (text.includes(MARK) ? filled(text, () => undefined) : text));
}
