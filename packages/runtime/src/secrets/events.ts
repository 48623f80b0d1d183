import type { ErrorInfo } from "@graph/spec/plan";
import type { Environment } from "../driver/environment.ts";
import type { JournalEvent, RunEvent } from "../events.ts";
import type { InboxMessage, RunChanges, Store } from "../extensions/store.ts";
import { filled, MARK } from "./references.ts";
import { mapTexts } from "./texts.ts";

/** The fields of events that hold data. The others name parts of the graph, which must be found whatever they are called. */
const DATA = new Set(
  "value writes error text system prompt message reason skipped args parts attachments input vars memory adopted mock set carried turns".split(
    " ",
  ),
);

function mapData<Event extends RunEvent>(event: Event, change: (data: unknown) => unknown): Event {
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
  return mapData(withSafeError(event, environment), (data) => environment.hide(data));
}

function concealEvent(event: JournalEvent, environment: Environment): JournalEvent {
  // Most events are of these three kinds, and going through their fields would add a quarter to the cost of a node.
  if (event.event === "start" || event.event === "done") return event;
  if (event.event === "result" && !event.writes && event.skipped === undefined) {
    const value = environment.conceal(event.value);
    return value === event.value ? event : { ...event, value };
  }
  return mapData(withSafeError(event, environment), (data) => environment.conceal(data));
}

export function concealEvents(events: readonly JournalEvent[], environment: Environment): JournalEvent[] {
  return events.map((event) => concealEvent(event, environment));
}

export function revealEvents(events: readonly JournalEvent[], environment: Environment): JournalEvent[] {
  const reveal = (data: unknown): unknown => environment.reveal(data);
  return events.map((event) => mapData(event, reveal));
}

/** What a store has, as people see it: with `${NAME}` for each credential. */
export function shown<T>(stored: T): T {
  return mapTexts(stored, (text) => (text.includes(MARK) ? filled(text, () => undefined) : text));
}

export type RunStore = Pick<Store, "append" | "watch" | "inbox" | "post">;

/** The store as one run uses it: credentials go in as references, and come out as they were. */
export function concealing(store: Store, environment: Environment): RunStore {
  const concealChanges = (changes: RunChanges): RunChanges => {
    const { thread, memory } = changes;
    if (!thread && !memory) return changes;
    const writes = memory?.map((write) => ({ ...write, value: environment.conceal(write.value) }));
    return { ...changes, thread: environment.conceal(thread), memory: writes };
  };
  const mapValue = (message: InboxMessage, way: "conceal" | "reveal"): InboxMessage =>
    message.value ? { ...message, value: environment[way](message.value) } : message;
  return {
    append: (lease, length, events, changes) =>
      store.append(lease, length, concealEvents(events, environment), changes && concealChanges(changes)),
    watch: (lease, notify) => store.watch(lease, notify),
    inbox: async (id, after) => (await store.inbox(id, after)).map((message) => mapValue(message, "reveal")),
    post: (id, message) => store.post(id, mapValue(message, "conceal")),
  };
}
