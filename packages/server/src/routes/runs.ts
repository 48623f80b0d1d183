import { isDeepStrictEqual } from "node:util";
import type { Graph, MockScript, ResumeOptions } from "@graph/runtime";
import { givenLimits } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { type RunLimits, readLimits } from "@graph/spec/plan";
import { validGraph } from "../folder/graph-files.ts";
import type { Caller } from "../http/caller.ts";
import { type Call, type JsonResponse, type Route, route } from "../http/route.ts";
import { about, anyObject, anyValue, closed, flag, number, objectOf, oneOf, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";
import { newRunId, ownerOf, respond, startUnlessGone } from "../runs/start.ts";
import { admitFork, answersOf, releasesOf } from "../tenants/steering.ts";
import { pathIn, SOURCE, UNSAVED } from "./files.ts";
import { EVENTS, streamOf } from "./history.ts";
import { offeredGraph } from "./offer.ts";
import { MODE, RUN, WAIT_FLAG } from "./shapes.ts";
import type { Run } from "./types.ts";

const LIMITS = about(
  objectOf<RunLimits>(),
  "As in a graph file. They lower the run's own, and never raise them.",
);

const START = closed({
  graph: about(text, "The id of a graph in the folder, in place of `path`."),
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
  limits: LIMITS,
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
    call: Pick<Call<unknown, unknown>, "request" | "caller">,
  ): Promise<JsonResponse<Run>> => {
    call.caller.keepForOperator({ set: options.set });
    return respond(parts, await host.resume(id, options), wait, call);
  };
  const ownScript = (path: string | undefined, graph: Graph): MockScript =>
    (path === undefined ? undefined : graphFiles.mockScript(path, graph)) ?? extensions.mock ?? {};
  /** A request that is sent again gets its run, though the file has been broken or removed since. */
  async function graphAt(
    path: string,
    id: string | undefined,
    caller: Caller,
    name?: string,
  ): Promise<Graph> {
    try {
      if (caller.tenant || name !== undefined) return await offeredGraph(parts, caller, name ?? path);
      return validGraph(await graphFiles.get(path));
    } catch (error) {
      const [start] = id === undefined ? [] : await runtime.events(id).catch(() => []);
      if (start?.event !== "run_start" || start.isDraft || start.file !== graphFiles.folder.absolute(path))
        throw error;
      return { plan: await runtime.plan(id as string), dir: start.dir, file: start.file };
    }
  }
  /** The runtime lets a fork have higher limits than its original was given, and a request may not. */
  async function limitsOfFork(id: string, given: RunLimits | undefined): Promise<RunLimits | undefined> {
    const asked = readLimits(given);
    if (!asked) return undefined;
    const limits = { event: "run_resume", at: 0, limits: asked } as const;
    return givenLimits([...(await runtime.events(id)), limits]);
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
      async handle({ body, request, caller }) {
        const {
          graph: name,
          path: _,
          text: source,
          input,
          mode,
          mock: script,
          stream,
          wait,
          ...given
        } = body;
        const { vars, model } = given;
        caller.keepForOperator({
          text: source,
          mock: script,
          vars,
          model,
          mode: mode === "real" ? undefined : mode,
        });
        if (name !== undefined && (body.path ?? source) !== undefined)
          throw new GraphError("invalid-request", 'Give "graph" alone, or else "path" or "text".');
        const path = name === undefined ? body.path : (await graphFiles.byId(name))?.path;
        const options = {
          ...given,
          ...ownerOf(caller, given.namespace),
          id: await caller.newRunId(given.id),
        };
        if (mode === "real" && script) throw new GraphError("invalid-request", 'A real run takes no "mock".');
        const graph =
          source === undefined
            ? await graphAt(path ?? name ?? pathIn(body), options.id, caller, name)
            : await gatekeeper.admit(path ?? UNSAVED, source);
        const dryRun = mode === "dry" || extensions.dryRun;
        if (script && !dryRun) gatekeeper.admitScript(graph, script);
        const mock = script ?? (mode === "mock" ? ownScript(path, graph) : undefined);
        const started = await startUnlessGone(
          parts,
          graph,
          input,
          { ...options, mock, dryRun },
          { request, caller },
        );
        return stream ? streamOf(parts, caller, started) : respond(parts, started, wait, { request, caller });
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
        limits: LIMITS,
        wait: WAIT_FLAG,
      }),
      gives,
      async handle({ param: id, body: { wait, set, limits, ...given }, ...call }) {
        if (given.answer === undefined && Object.keys(given.answers ?? {}).length === 0)
          throw new GraphError("invalid-request", 'Give an "answer", or "answers" by the id of each wait.');
        return resume(id, { ...(await answersOf(parts, call.caller, id, given)), set, limits }, wait, call);
      },
    }),
    route({
      method: "post",
      path: "/api/runs/{id}/resume",
      summary: "Go on after a failure, or release a run's pauses",
      tenants: "own-run",
      body: closed({
        set: SET,
        limits: LIMITS,
        updatedAt: about(number, "Refuse unless this is still the run's `updatedAt`."),
        wait: WAIT_FLAG,
      }),
      gives,
      async handle({ param: id, body: { set, limits, updatedAt, wait }, ...call }) {
        if (updatedAt !== undefined && updatedAt !== (await parts.history.summary(id)).updatedAt)
          throw new GraphError(
            "run-changed",
            `Run "${id}" has gone on meanwhile, so it was not resumed again.`,
          );
        return resume(id, { ...(await releasesOf(parts, call.caller, id)), set, limits }, wait, call);
      },
    }),
    route({
      method: "post",
      path: "/api/runs/{id}/cancel",
      summary: "Cancel a run, and wait until it has ended",
      tenants: "own-run",
      gives: { json: RUN },
      async handle({ param: id, ...call }) {
        await runtime.cancel(id);
        return respond(parts, { id, wait: (options) => host.wait(id, options) }, true, call);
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
          limits: LIMITS,
          wait: WAIT_FLAG,
        },
        "from",
      ),
      gives,
      async handle({ param, body: { from, path, limits, wait, id: given }, ...call }) {
        const { caller } = call;
        caller.keepForOperator({ path });
        await admitFork(parts, caller, param);
        const graph = path === undefined ? undefined : validGraph(await graphFiles.get(path));
        if (graph) await admitKeptScript(param, path, graph);
        const id = newRunId(await caller.newRunId(given));
        const started = await host.fork(param, {
          from,
          graph,
          id,
          limits: await limitsOfFork(param, limits),
        });
        return respond(parts, started, wait, call);
      },
    }),
  ];
}
