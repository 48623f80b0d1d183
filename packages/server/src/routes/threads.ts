import type { Thread } from "@graph/runtime";
import type { Caller } from "../http/caller.ts";
import { type Route, route } from "../http/route.ts";
import { about, closed, count, flag, type ObjectOf, open, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";
import { ThreadPages } from "../runs/threads.ts";
import { THREAD, THREADS, TURNS } from "./shapes.ts";

const PLACE = {
  namespace: about(text, "Default: `default`."),
  mock: about(flag, "The threads of mock runs, which are kept apart."),
};
const PAGING = {
  limit: { ...count, minimum: 1, maximum: 500, default: 50 },
  cursor: about(text, "The `next` of the page before."),
};

export function threadRoutes({ runtime, history, extensions }: Parts): Route[] {
  const { threads } = runtime;
  const pages = new ThreadPages({
    runtime,
    history,
    store: extensions.store,
    isMocked: extensions.mock !== undefined,
  });
  const get = (id: string, options: ObjectOf<typeof PLACE>, { tenant }: Caller): Promise<Thread> =>
    tenant ? pages.asSaid(id, options) : threads.get(id, options);
  return [
    route({
      method: "get",
      path: "/api/threads",
      summary: "List a namespace's threads, the latest first",
      tenants: "own-namespace",
      query: { ...PLACE, graph: about(text, "The name of the graph of its latest run."), ...PAGING },
      gives: { json: THREADS },
      handle: ({ query }) => pages.page(query),
    }),
    route({
      method: "get",
      path: "/api/threads/{id}",
      summary: "Get a thread's messages and state",
      tenants: "own-namespace",
      query: PLACE,
      gives: { json: THREAD },
      handle: ({ param, query, caller }) => get(param, query, caller),
    }),
    route({
      method: "get",
      path: "/api/threads/{id}/turns",
      summary:
        "What was asked and answered on a thread, as a chat shows it. The first page has the last turns",
      tenants: "own-namespace",
      query: { ...PLACE, ...PAGING },
      gives: { json: TURNS },
      handle: ({ param, query }) => pages.turns(param, query),
    }),
    route({
      method: "post",
      path: "/api/threads/{id}/rewind",
      summary: "Take back the turn that has a message, and all later ones",
      tenants: "own-namespace",
      query: PLACE,
      body: closed({ messageId: text, ...PLACE }, "messageId"),
      gives: { json: THREAD },
      async handle({ param, query, body: { messageId, ...given }, caller }) {
        const options = { ...query, ...given };
        await threads.rewind(param, messageId, options);
        return get(param, options, caller);
      },
    }),
    route({
      method: "delete",
      path: "/api/threads/{id}",
      summary: "Delete a thread and its runs",
      tenants: "own-namespace",
      query: PLACE,
      gives: { json: open({ deleted: text }, "deleted") },
      handle: ({ param, query }) => threads.delete(param, query).then(() => ({ deleted: param })),
    }),
  ];
}
