import { didYouMean, GraphError } from "@graph/spec/errors";
import { type Json, toJson } from "@graph/spec/json";
import { holdsMedia } from "@graph/spec/plan";
import { fitSignal, signalKey, signalMessage } from "../driver/signal-queue.ts";
import type { StoredRun } from "../extensions/store.ts";
import type { Program } from "../program.ts";
import { startOf } from "../scheduler/replay.ts";
import type { Environment } from "../secrets/environment.ts";
import { RunStore } from "../stores/run-store.ts";
import type { Engine } from "./engine.ts";
import { executorFor } from "./executor.ts";
import { checkName } from "./names.ts";
import type { SendOptions, Sent } from "./options.ts";
import { checkVariables } from "./preconditions.ts";
import { findRun, planOf } from "./reading.ts";

// A run's holder reads its whole inbox, so both are bounded.
const MOST_BYTES = 256 * 1024;
const MOST_MESSAGES = 50_000;

/** Leaves a signal in the run's inbox. It replays nothing, so its cost does not grow with the run. */
export async function sendSignal(
  engine: Engine,
  id: string,
  name: string,
  given: unknown,
  options: SendOptions,
): Promise<Sent> {
  const { store } = engine;
  checkName("name", name ?? "");
  checkName("key", options.key);
  const stored = await findRun(engine, id);
  if (!engine.modes.allows(stored.mode))
    throw new GraphError(
      "invalid-call",
      `Run "${id}" is a ${stored.mode} run, so a mock or dry one cannot signal it.`,
    );

  const [key, at] = [options.key ?? crypto.randomUUID(), engine.now()];
  const hasEnded = stored.status === "ok" || stored.status === "cancelled";
  if (hasEnded || (await store.inbox(id, MOST_MESSAGES - 1)).length > 0) {
    if (
      options.key === undefined ||
      !(await store.inbox(id)).some((each) => each.key === signalKey(name, key))
    )
      throw hasEnded ? runEnded(stored, name) : tooMany(id);
    if (!hasEnded) await wake(engine, id);
    return { isRepeat: true };
  }

  if (stored.executor !== undefined) executorFor(engine, stored);
  const start = startOf(id, await store.events(id, 0, 1));
  const plan = await planOf(engine, stored);
  const program = await engine.programs.ofRun(stored, plan, start.dir, plan.checks !== undefined);
  const own = await engine.environments.variablesFor(
    { ...stored, thread: stored.thread ?? start.thread },
    options,
  );
  const environment = engine.environments.create(program.credentials, own, start);
  const schemas = program.nodes.flatMap(({ features }) =>
    features.signal === name ? [features.output] : [],
  );
  const { data: taken, chunks } = schemas.some(holdsMedia)
    ? await (await import("../media/for-runs.ts")).takeIntoSignal(store, stored.namespace, schemas, given)
    : { data: given };
  const data = checkSize(toJson(taken === undefined ? {} : taken, "The signal's data"));
  checkFit(program, name, data, environment);
  // Without the run's own variables, a credential in the data would be stored as it is.
  if (hasText(data)) checkVariables(id, [start], environment);
  if (chunks) await store.putChunks(id, chunks);
  const isNew = await new RunStore(engine, environment).post(id, signalMessage(name, key, data, at));
  // After a repeat too: the first sender may have died at this point.
  await wake(engine, id);
  return { isRepeat: !isNew };
}

const hasText = (data: Json): boolean =>
  typeof data === "string" ||
  (typeof data === "object" && data !== null && Object.values(data).some(hasText));

function checkSize(data: Json): Json {
  const text = JSON.stringify(data);
  if (text.length <= MOST_BYTES && new TextEncoder().encode(text).length <= MOST_BYTES) return data;
  throw new GraphError(
    "too-large",
    `A signal's data may be ${MOST_BYTES / 1024} KiB of JSON, and this is more. Send an id or an address in its place.`,
  );
}

/** Nodes that share a name may differ in their `output`, and each takes what fits it. */
function checkFit({ nodes, plan }: Program, name: string, data: Json, environment: Environment): void {
  const receivers = nodes.filter(({ features }) => features.signal === name);
  if (receivers.length === 0) {
    const known = [...new Set(nodes.flatMap(({ features }) => features.signal ?? []))];
    const advice = known.length === 0 ? ' It has no "receive" node.' : didYouMean(name, known);
    throw new GraphError("unknown-signal", `The graph "${plan.name}" receives no signal "${name}".${advice}`);
  }
  const reasons = new Set<string>();
  for (const node of receivers) {
    const { problems } = fitSignal(node, data);
    if (problems.length === 0) return;
    reasons.add(problems.join(" "));
  }
  const message = `The data does not fit the signal "${name}". ${[...reasons].join(" Or: ")}`;
  throw new GraphError("invalid-signal", environment.secrets.hideCut(message));
}

/** Hosts elsewhere find the run at their next sweep. */
async function wake(engine: Engine, id: string): Promise<void> {
  const stored = await engine.store.get(id);
  if (stored?.status !== "running" && stored?.status !== "paused") return;
  if (stored.executor !== undefined) await executorFor(engine, stored).wake(stored);
  else if (stored.status === "paused") for (const host of engine.hosts) host.wake(stored);
}

function runEnded({ id, status }: StoredRun, name: string): GraphError {
  const how = status === "ok" ? "has finished" : "was cancelled";
  return new GraphError("run-ended", `Run "${id}" ${how}, so nothing would receive the signal "${name}".`);
}

function tooMany(id: string): GraphError {
  return new GraphError(
    "too-many-signals",
    `Run "${id}" has had ${MOST_MESSAGES} signals and answers, which is all that a run may have. Go on in a new run.`,
  );
}
