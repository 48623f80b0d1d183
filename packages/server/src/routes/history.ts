import type { HostedRun, JournalEvent } from "@graph/runtime";
import type { Plan } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import type { Caller } from "../http/caller.ts";
import { JsonList } from "../http/json-list.ts";
import { type Route, route } from "../http/route.ts";
import { about, count, flag, listOf, objectOf, open, text } from "../http/schema.ts";
import { EventStream, message } from "../http/sse.ts";
import type { Parts } from "../parts.ts";
import { rowFor, runFor, type TenantView, viewOf, waitsFor } from "../tenants/view.ts";
import { MODE, QUESTIONS, RUN, RUNS, STATUS, WAITS } from "./shapes.ts";

const AFTER = about(count, "Leave out this many events from the start.");

/** With `wait`, which has the result of a run that was started here, it needs no replay. */
type Streamed = Pick<HostedRun, "id"> & Partial<HostedRun>;

async function* eventsOf(
  parts: Parts,
  caller: Caller,
  { id, wait }: Streamed,
  options: { after: number; until: "pause" | "end"; signal: AbortSignal },
): AsyncGenerator<string, void> {
  let upTo = options.after;
  let isOk = false;
  try {
    const view = await viewOf(parts, caller, id);
    for await (const { event, position, isStored } of parts.host.follow(id, options)) {
      if (isStored) upTo = position;
      if (event.event === "run_end") isOk = event.status === "ok";
      const shown = view ? view.event(event) : event;
      if (shown) yield message(shown, isStored ? position : undefined);
    }
    if (options.signal.aborted) return;
    // The result must go with these events, even if the run has been answered since. One that is ok cannot have changed.
    const known = isOk ? await wait?.() : undefined;
    yield message({
      event: "end",
      result: await runFor(parts, caller, id, { upTo, known: known?.ok ? known : undefined }),
    });
  } catch {
    // A stream that closes without its end is opened again, and that request gets the error.
  }
}

/** Lets go of each event once it is written, since writing gives its long texts copies of the parts that they shared. */
function* oneByOne(events: JournalEvent[], view: TenantView | undefined): Generator<unknown> {
  events.reverse();
  for (let event = events.pop(); event; event = events.pop()) yield view ? view.event(event) : event;
}

export const EVENTS =
  'Stored events with their position as id, live ones with none, and last {"event":"end","result":…}.';

export function streamOf(
  parts: Parts,
  caller: Caller,
  run: Streamed,
  after = 0,
  follows = false,
): EventStream {
  const headers = { "X-Run-Id": encodeURIComponent(run.id) };
  return new EventStream(
    (signal) => eventsOf(parts, caller, run, { after, until: follows ? "end" : "pause", signal }),
    headers,
  );
}

/** The routes that only read runs. */
export function historyRoutes(parts: Parts): Route[] {
  const { history, runtime } = parts;
  return [
    route({
      method: "get",
      path: "/api/runs",
      summary: "List runs, newest first",
      tenants: "own-namespace",
      query: {
        status: STATUS,
        graph: about(text, "A graph's name."),
        path: text,
        thread: text,
        namespace: text,
        mode: MODE,
        forkOf: about(text, "Only the forks of this run."),
        idPrefix: about(text, "Only runs whose id begins with this."),
        since: about(count, "Only runs that began at or after this time, in milliseconds since the epoch."),
        until: about(count, "Only runs that began before this time."),
        limit: { ...count, minimum: 1, maximum: 500, default: 50 },
        cursor: about(text, "The `next` of the page before."),
      },
      gives: { json: RUNS },
      handle: async ({ query, caller }) => {
        const { runs, next } = await history.page({ ...query, forkOf: await caller.newRunId(query.forkOf) });
        return { runs: runs.map((row) => rowFor(caller, row)), next };
      },
    }),
    route({
      method: "get",
      path: "/api/runs/{id}",
      summary: "Get a run",
      tenants: "own-run",
      query: { upTo: about(count, "As it was after this many events.") },
      gives: { json: RUN },
      handle: ({ param, query, caller }) => runFor(parts, caller, param, query),
    }),
    route({
      method: "get",
      path: "/api/runs/{id}/plan",
      summary: "The plan that a run began with",
      tenants: "refused",
      gives: { json: objectOf<Plan>() },
      handle: ({ param }) => runtime.plan(param),
    }),
    route({
      method: "get",
      path: "/api/runs/{id}/questions",
      summary: "All that a run has asked people, and how each wait ended",
      tenants: "own-run",
      gives: { json: QUESTIONS },
      async handle({ param, caller }) {
        const [asked, view] = [await history.questions(param), await viewOf(parts, caller, param)];
        return view ? { ...asked, questions: asked.questions.filter((each) => view.mayAnswer(each)) } : asked;
      },
    }),
    route({
      method: "get",
      path: "/api/runs/{id}/journal",
      summary: "A run's stored events",
      tenants: "own-run",
      query: { after: AFTER },
      gives: { json: open({ events: listOf(objectOf<JournalEvent>()) }, "events") },
      handle: async ({ param, query, caller }) =>
        new JsonList(
          "events",
          oneByOne(await runtime.events(param, query.after), await viewOf(parts, caller, param)),
        ),
    }),
    route({
      method: "get",
      path: "/api/runs/{id}/events",
      summary: "Stream a run's events. A Last-Event-ID header takes the place of `after`",
      tenants: "own-run",
      query: { after: AFTER, follow: about(flag, "Stay open while the run is paused.") },
      gives: { events: EVENTS },
      async handle({ param: id, query, request, caller }) {
        const last = request.headers.get("last-event-id") || undefined;
        if (last !== undefined && !/^\d{1,15}$/.test(last))
          throw new GraphError(
            "invalid-request",
            "Last-Event-ID must be the id of an event, which is a number.",
          );
        await history.summary(id);
        return streamOf(parts, caller, { id }, Number(last ?? query.after ?? 0), query.follow);
      },
    }),
    route({
      method: "get",
      path: "/api/waits",
      summary: "What waits for a person, oldest first",
      tenants: "own-namespace",
      query: {
        graph: about(text, "A graph's name."),
        thread: text,
        namespace: text,
        limit: { ...count, minimum: 1, maximum: 1000, default: 500 },
        cursor: about(text, "The `next` of the page before."),
      },
      gives: { json: WAITS },
      async handle({ query, caller }) {
        const { waits, next } = await history.waits(query);
        return { waits: await waitsFor(parts, caller, waits), next };
      },
    }),
  ];
}
