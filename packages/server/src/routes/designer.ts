import { checkLoopGraph, isLoopId, PRESETS, PRIMITIVES, RunRecorder } from "@graph/formats/loop-designer";
import { load } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { nearest } from "@graph/spec/internal";
import type { Json } from "@graph/spec/json";
import { requireAnswer } from "../chat/require-answer.ts";
import { speakersOf } from "../chat/speakers.ts";
import { inputOf, type TextMessage } from "../chat/turn.ts";
import { type ActiveComponents, documentIn, documentText } from "../folder/components.ts";
import type { Inspection } from "../folder/inspect.ts";
import { JsonResponse, type Route, route } from "../http/route.ts";
import { about, anyObject, listOf, oneOf, open, orNull, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";
import { resultOf, startRun } from "../runs/start.ts";
import { COMPONENTS, FILES, GRAPHS, LAST_RUN, WAIT_FLAG } from "./shapes.ts";
import type { Components } from "./types.ts";

// Loop Designer's API. As there, a body may have keys that mean nothing.

const TURN = open(
  { role: oneOf("user", "agent"), content: { ...text, minLength: 1, maxLength: 50_000 } },
  "role",
  "content",
);
const CHAT = open(
  {
    message: { ...text, minLength: 1, maxLength: 10_000 },
    conversation: listOf(TURN),
    run_id: text,
    graph_id: about(text, "The graph that answers this message, in place of the active one."),
    thread: about(text, "The thread that it goes on. It interrupts a run that has the thread."),
    wait: WAIT_FLAG,
  },
  "message",
);

const SPEAKERS = about(listOf(text), "With `wait: false`: the nodes whose text is public.");

/** Keys that would change what a chat turn does, if it had them. */
const FOR_RUNS = ["id", "path", "mode", "mock", "dry_run", "model", "vars", "namespace", "limits"];

/** Loop Designer passes over the keys that it does not know, so only those that plainly ask for something are refused. */
function refuseLostKeys(body: object): void {
  const known = Object.keys(CHAT.properties ?? {});
  for (const key of Object.keys(body).filter((each) => !known.includes(each))) {
    const meant = nearest(key, [...known, ...FOR_RUNS]);
    if (meant === undefined) continue;
    const advice = known.includes(meant)
      ? `Did you mean "${meant}"?`
      : "To say how a graph runs, use POST /api/runs.";
    throw new GraphError("invalid-request", `A chat turn takes no "${key}". ${advice}`);
  }
}

export async function componentsOf(components: ActiveComponents): Promise<Components> {
  return {
    slots: components.slots(),
    presets: PRESETS,
    primitives: PRIMITIVES,
    graphs: await components.list(),
  };
}

/** Two of the tutorial's requests leave out the last brace, after a graph that is whole. */
function parseSaved(sent: string): Json {
  try {
    return JSON.parse(sent);
  } catch (error) {
    try {
      if (/\}\s*$/.test(sent)) return JSON.parse(`${sent}}`);
    } catch {
      // The first error is about what was sent.
    }
    throw error;
  }
}

export function designerRoutes(parts: Parts): Route[] {
  const { components, gatekeeper, graphFiles, runtime, history } = parts;
  if (!components) return [];
  const saved = async (id: string): Promise<Inspection> =>
    (await components.document(id)) ??
    Promise.reject(new GraphError("unknown-graph", `unknown graph '${id}'`));
  return [
    route({
      method: "get",
      path: "/api/components",
      summary: "The slots, presets, primitives and Loop Designer graphs",
      tenants: "refused",
      gives: { json: COMPONENTS },
      handle: () => componentsOf(components),
    }),
    route({
      method: "post",
      path: "/api/components/activate",
      summary: "Activate a preset, one slot's alias, or a loop with its graph",
      tenants: "refused",
      body: open({ preset: text, slot: text, alias: text, loop: text, graph_id: text }),
      gives: { json: COMPONENTS },
      handle: ({ body }) => components.activate(body).then(() => componentsOf(components)),
    }),
    route({
      method: "get",
      path: "/api/graphs",
      summary: "List the Loop Designer graphs",
      tenants: "refused",
      gives: { json: GRAPHS },
      handle: () => components.list(),
    }),
    route({
      method: "post",
      path: "/api/graphs",
      summary: "Save a Loop Designer graph, in place of any with its id",
      tenants: "refused",
      body: open({ id: text, name: text, graph: anyObject }, "id", "graph"),
      parse: parseSaved,
      gives: { json: GRAPHS },
      async handle({ body: { id, name, graph } }) {
        if (!isLoopId(id))
          throw new GraphError("invalid-id", `graph id must be a [A-Za-z0-9_-] token; got '${id}'`);
        const document = name ? { ...graph, name } : graph;
        const problem = checkLoopGraph(document).find(({ severity }) => severity === "error");
        if (problem) throw new GraphError("invalid-graph", problem.message);
        const [path, holder] = [`${id}.json`, await graphFiles.byId(id)];
        if (holder && (holder.path !== path || holder.format !== components.designer.name))
          throw new GraphError("id-taken", `graph id '${id}' belongs to ${holder.path}; choose another`);
        await gatekeeper.save(path, documentText(document));
        return components.list();
      },
    }),
    route({
      method: "get",
      path: "/api/graphs/{id}",
      summary: "Get a Loop Designer graph",
      tenants: "refused",
      gives: { json: open({ id: text, name: text, graph: anyObject }, "id", "name", "graph") },
      async handle({ param: id }) {
        const graph = documentIn(await saved(id));
        return { id, name: String(graph.name || id), graph };
      },
    }),
    route({
      method: "delete",
      path: "/api/graphs/{id}",
      summary: "Delete a Loop Designer graph",
      tenants: "refused",
      gives: { json: GRAPHS },
      async handle({ param: id }) {
        const { path } = await saved(id);
        await gatekeeper.save(path, undefined);
        components.forget(path, id);
        return components.list();
      },
    }),
    route({
      method: "get",
      path: "/api/graphs/{id}/last-run",
      summary: "The record of a Loop Designer graph's latest run, which may be in progress",
      tenants: "refused",
      gives: { json: LAST_RUN },
      async handle({ param: id }) {
        const run = components.lastRuns.get((await saved(id)).path);
        if (run === undefined)
          throw new GraphError("unknown-run", `graph '${id}' has not run since the server started`);
        return new RunRecorder(await runtime.plan(run), await runtime.events(run)).record;
      },
    }),
    route({
      method: "get",
      path: "/api/runs/{id}/record",
      summary: "Loop Designer's record of one run, or null if it is not of a Loop Designer file",
      tenants: "refused",
      gives: { json: orNull(LAST_RUN) },
      async handle({ param: id }) {
        const [{ file }, plan] = [await history.summary(id), await runtime.plan(id)];
        if (file === undefined || plan.format !== components.designer.name) return null;
        return new RunRecorder(plan, await runtime.events(id)).record;
      },
    }),
    route({
      method: "post",
      path: "/api/samples",
      summary: "Write those of Loop Designer's samples whose names are free",
      tenants: "refused",
      gives: { json: FILES },
      handle: () => components.writeSamples().then(async () => ({ files: await graphFiles.rows() })),
    }),
    route({
      method: "post",
      path: "/api/chat",
      summary: "Answer a message with the active components. With `wait: false` it gives the run",
      tenants: "refused",
      body: CHAT,
      gives: { json: open({ answer: text, speakers: SPEAKERS }), also: 202 },
      async handle({ body, request }) {
        refuseLostKeys(body);
        const { message, conversation = [], run_id: id, thread, wait } = body;
        const { graph: source, vars } = await components.turn(body.graph_id);
        const graph = {
          dir: graphFiles.folder.root,
          ...(await load(source, { formats: graphFiles.formats })),
        };
        const earlier = conversation.map(
          ({ role, content }): TextMessage => ({ role: role === "user" ? role : "assistant", content }),
        );
        const input = inputOf(graph.plan, [...earlier, { role: "user", content: message }]);
        const started = await startRun(parts, graph, input, { id, vars, thread, onBusy: "interrupt" });
        const headers = { "X-Run-Id": encodeURIComponent(started.id) };
        if (!wait) {
          const run = {
            ...(await history.run(started.id)),
            speakers: [...speakersOf(await runtime.plan(started.id))],
          };
          return new JsonResponse(run, { status: 202, headers });
        }
        const result = await resultOf(started, request.signal);
        return new JsonResponse({ answer: requireAnswer(result) }, { headers });
      },
    }),
  ];
}
