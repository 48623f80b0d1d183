import { isDeepStrictEqual } from "node:util";
import type { Graph, MockScript, ResumeOptions } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { validGraph } from "../folder/graph-files.ts";
import { type JsonResponse, type Route, route } from "../http/route.ts";
import { about, anyObject, anyValue, closed, flag, number, objectOf, oneOf, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";
import { newRunId, respond, startUnlessGone } from "../runs/start.ts";
import { pathIn, SOURCE, UNSAVED } from "./files.ts";
import { EVENTS, streamOf } from "./history.ts";
import { MODE, RUN, WAIT_FLAG } from "./shapes.ts";
import type { Run } from "./types.ts";

const START = closed({
  ...SOURCE,
  input: about(anyValue, "An object, or a text for the graph's one required field."),
  id: about(text, "The same request with the same id gives the same run."),
  mode: about(MODE, "Default: mock if there is a script, and else real."),
  mock: about(
    objectOf<MockScript>(),
    "A mock script, for a mock or a dry run. Default in a mock run: NAME.mock.json beside the graph.",
  ),
  vars: anyObject,
  model: text,
  thread: text,
  onBusy: about(
    oneOf("reject", "queue", "interrupt"),
    "If another run has the thread. Default: reject, with 409.",
  ),
  namespace: text,
  stream: about(flag, "Answer with the run's events."),
  wait: WAIT_FLAG,
});

const SET = about(anyObject, "Writes to state fields.");

const gives = { json: RUN, also: 202 } as const;

/** The routes that set a run going or stop it. */
export function runRoutes(parts: Parts): Route[] {
  const { graphFiles, gatekeeper, runtime, host, extensions } = parts;
  const resume = async (
    id: string,
    options: ResumeOptions,
    wait: boolean,
    request: Request,
  ): Promise<JsonResponse<Run>> => respond(parts, await host.resume(id, options), wait, request);
  const ownScript = (path: string | undefined, graph: Graph): MockScript =>
    (path === undefined ? undefined : graphFiles.mockScript(path, graph)) ?? extensions.mock ?? {};
  /** A request that is sent again gets its run, though the file has been broken or removed since. */
  async function graphAt(path: string, id: string | undefined): Promise<Graph> {
    try {
      return validGraph(await graphFiles.get(path));
    } catch (error) {
      const [start] = id === undefined ? [] : await runtime.events(id).catch(() => []);
      if (start?.event !== "run_start" || start.isDraft || start.file !== graphFiles.folder.absolute(path))
        throw error;
      return { plan: await runtime.plan(id as string), dir: start.dir, file: start.file };
    }
  }
  /** A fork takes the run's script along, which was admitted for another graph. */
  async function admitKeptScript(id: string, path: string | undefined, graph: Graph): Promise<void> {
    const [start] = await runtime.events(id);
    if (start?.event !== "run_start" || !start.mock || start.dryRun) return;
    const isOwn = [ownScript(path, graph), extensions.mock].some((each) =>
      isDeepStrictEqual(each, start.mock),
    );
    if (!isOwn) gatekeeper.admitScript(graph, start.mock);
  }
  return [
    route({
      method: "post",
      path: "/api/runs",
      summary: "Start a run",
      tenants: "own-namespace",
      body: START,
      gives: { ...gives, events: `With "stream". ${EVENTS}` },
      async handle({ body, request }) {
        const { path, text: source, input, mode, mock: script, stream, wait, ...options } = body;
        if (mode === "real" && script) throw new GraphError("invalid-request", 'A real run takes no "mock".');
        const graph =
          source === undefined
            ? await graphAt(pathIn(body), options.id)
            : await gatekeeper.admit(path ?? UNSAVED, source);
        const dryRun = mode === "dry" || extensions.dryRun;
        if (script && !dryRun) gatekeeper.admitScript(graph, script);
        const mock = script ?? (mode === "mock" ? ownScript(path, graph) : undefined);
        const started = await startUnlessGone(parts, graph, input, { ...options, mock, dryRun }, request);
        return stream ? streamOf(parts, started) : respond(parts, started, wait, request);
      },
    }),
    route({
      method: "post",
      path: "/api/runs/{id}/answer",
      summary: "Answer what waits in a run. The first answer wins",
      tenants: "own-run",
      body: closed({
        answer: about(
          anyValue,
          "For the only wait: a choice, or an object with `choice` and the form's fields.",
        ),
        answers: about(anyObject, "By the id of the wait."),
        set: SET,
        wait: WAIT_FLAG,
      }),
      gives,
      handle({ param, body: { wait, ...given }, request }) {
        if (given.answer === undefined && Object.keys(given.answers ?? {}).length === 0)
          throw new GraphError("invalid-request", 'Give an "answer", or "answers" by the id of each wait.');
        return resume(param, given, wait, request);
      },
    }),
    route({
      method: "post",
      path: "/api/runs/{id}/resume",
      summary: "Go on after a failure, or release a run's pauses",
      tenants: "own-run",
      body: closed({
        set: SET,
        updatedAt: about(number, "Refuse unless this is still the run's `updatedAt`."),
        wait: WAIT_FLAG,
      }),
      gives,
      async handle({ param: id, body: { set, updatedAt, wait }, request }) {
        if (updatedAt !== undefined && updatedAt !== (await parts.history.summary(id)).updatedAt)
          throw new GraphError(
            "run-changed",
            `Run "${id}" has gone on meanwhile, so it was not resumed again.`,
          );
        return resume(id, { set }, wait, request);
      },
    }),
    route({
      method: "post",
      path: "/api/runs/{id}/cancel",
      summary: "Cancel a run, and wait until it has ended",
      tenants: "own-run",
      gives: { json: RUN },
      async handle({ param: id, request }) {
        await runtime.cancel(id);
        return respond(parts, { id, wait: (options) => host.wait(id, options) }, true, request);
      },
    }),
    route({
      method: "post",
      path: "/api/runs/{id}/fork",
      summary: "Run a copy again from one node",
      tenants: "own-run",
      body: closed(
        {
          from: text,
          id: text,
          path: about(text, "Go on with this file, in place of the run's own plan."),
          wait: WAIT_FLAG,
        },
        "from",
      ),
      gives,
      async handle({ param, body: { from, path, wait, id: given }, request }) {
        const graph = path === undefined ? undefined : validGraph(await graphFiles.get(path));
        if (graph) await admitKeptScript(param, path, graph);
        const id = newRunId(given);
        const started = await host.fork(param, { from, graph, id });
        return respond(parts, started, wait, request);
      },
    }),
  ];
}
