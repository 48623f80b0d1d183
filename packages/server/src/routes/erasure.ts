import { type Route, route } from "../http/route.ts";
import { about, closed, count, listOf, open, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";

const ERASED = open(
  {
    runs: count,
    threads: count,
    memoryWrites: count,
    unreached: about(listOf(text), "Erased runs whose workflows could not be ended."),
  },
  "runs",
  "threads",
  "memoryWrites",
  "unreached",
);

export function erasureRoutes({ runtime }: Parts): Route[] {
  return [
    route({
      method: "post",
      path: "/api/erase",
      summary: "Erase a namespace or one of its threads: runs, memory and media",
      tenants: "own-namespace",
      body: closed(
        {
          namespace: about(text, "A tenant must name it too, so that an empty body erases nothing."),
          thread: about(text, "Only this thread, with what its runs wrote to memory."),
        },
        "namespace",
      ),
      // Elsewhere a null counts as absent, which here would erase the whole namespace. An empty name is refused.
      parse: (body) => JSON.parse(body, (key, value) => (key === "thread" ? (value ?? "") : value)),
      gives: { json: ERASED },
      handle: ({ body }) => runtime.erase(body),
    }),
  ];
}
