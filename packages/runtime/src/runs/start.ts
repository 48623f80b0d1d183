import { GraphError, isObject, type JsonObject, put, seal, toJson } from "@graph/spec/plan";
import { JOURNAL_VERSION, type RunStartEvent } from "../events.ts";
import type { Value } from "../extensions/handler.ts";
import type { Lease, NewRun } from "../extensions/store.ts";
import { checkInput, checkVars } from "../input.ts";
import { type GraphSource, isLoaded, placed } from "../load.ts";
import type { Program } from "../program.ts";
import { type RunResult, resultOf } from "../result.ts";
import { begin } from "../scheduler/apply.ts";
import { type Engine, settingOf } from "./engine.ts";
import { far, placeFor } from "./executor.ts";
import { checkModel } from "./extensions.ts";
import type { RunOptions } from "./options.ts";

const LONGEST_NAME = 256;

/** These are keys in a store and words on a command line. */
export function checkName(option: string, name: unknown): void {
  if (
    name === undefined ||
    (typeof name === "string" && name.length <= LONGEST_NAME && /^[^\p{Cc}\p{Cs}]+$/u.test(name))
  )
    return;
  throw new GraphError(
    "invalid-call",
    `"${option}" must be one line of text, of 1 to ${LONGEST_NAME} characters.`,
  );
}

export async function startRun(
  engine: Engine,
  source: GraphSource,
  given: unknown,
  options: RunOptions,
): Promise<RunResult<Value, Value>> {
  const { id = crypto.randomUUID(), namespace = "default", thread, vars, model } = options;
  for (const option of ["id", "namespace", "thread", "model"] as const) checkName(option, options[option]);
  const graph = isLoaded(source) ? placed(source, engine.extensions.host) : await engine.load(source);
  const program = await engine.program(graph);
  const { name } = program.plan;

  const format = engine.extensions.formats.get(program.plan.format ?? "");
  const input = format?.input
    ? await format.input(given === undefined ? given : toJson(given, "The input"), program.plan)
    : given;

  const start: RunStartEvent = {
    event: "run_start",
    at: engine.now(),
    version: JOURNAL_VERSION,
    graph: name,
    input: checkInput(program.root, toJson(input ?? {}, "The input"), "The input"),
  };
  if (vars !== undefined) start.vars = checkVars(program.graphs, vars);
  if (start.vars) format?.checkVars?.(start.vars);
  if (graph.dir !== undefined) start.dir = graph.dir;
  if (graph.file !== undefined) start.file = graph.file;
  if (model !== undefined) start.model = model;
  if (engine.options.dryRun || options.dryRun) start.dryRun = true;
  // The one-off `run` gives the same options to its runtime.
  const ownScript = options.mock === engine.options.mock ? undefined : options.mock;
  const mock = engine.scriptToKeep(program, options.env, ownScript);
  if (mock) start.mock = mock;
  const executor = engine.options.executor && (await placeFor(engine, options));
  if (executor === undefined) {
    if (model !== undefined && !mock && !start.dryRun) checkModel(program, engine.extensions, model);
    await engine.check(program, [start]);
  } else start.cwd = engine.extensions.host.resolve(".");

  // After the check, since a module that it loads may set variables.
  const inherited = engine.inherited();
  const { store } = engine;
  const memory = await readMemory(engine, program, options);
  if (memory) start.memory = memory;
  const carried = thread === undefined ? [] : await store.thread(namespace, thread);
  // A dry run only reads its thread, so it neither waits for a real run nor holds one up.
  const occupied = start.dryRun ? undefined : thread;
  if (occupied !== thread) Object.assign(start, { thread, carried });
  start.input = engine.withoutCredentials(start.input, program, options.env, inherited);
  if (start.vars) start.vars = engine.withoutCredentials(start.vars, program, options.env, inherited);
  // Loading code takes time that is not the run's.
  start.at = engine.now();
  const run = begin(settingOf(program, { id, thread }, carried), start);
  const journal = run.step.events;
  const record: NewRun = {
    id,
    graph: name,
    planHash: program.hash,
    namespace,
    threadLength: occupied === undefined ? 0 : carried.length,
    createdAt: start.at,
  };
  if (occupied !== undefined) record.thread = occupied;
  if (executor !== undefined) record.executor = executor;
  let lease: Lease;
  try {
    lease = await store.create(record, program.plan, journal);
  } catch (error) {
    const earlier = options.idempotent && (await store.get(id));
    if (!earlier || earlier.namespace !== namespace || earlier.thread !== occupied) throw error;
    const opened = await engine.open(id);
    if (requestOf(opened.run.start) !== requestOf(start)) throw error;
    return resultOf(opened.run);
  }
  const opened = { program, run, journal, inherited, hasOwnScript: ownScript !== undefined };
  if (executor !== undefined) return (await far()).handOver(engine, opened, lease, options);
  return engine.drive(opened, lease, options, (driver) => driver.start());
}

/** What makes two starts the same request. The order of keys is no part of it. */
function requestOf({ graph, file, input, dryRun, thread, mock }: RunStartEvent): string {
  return JSON.stringify([graph, file, input, dryRun, thread, mock], (_, value) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}

async function readMemory(
  engine: Engine,
  program: Program,
  { namespace, env }: RunOptions,
): Promise<Record<string, JsonObject> | undefined> {
  const { plan, graphNames } = program;
  const ofFormat = engine.extensions.formats.get(plan.format ?? "")?.memory;
  if (ofFormat) {
    const values = await ofFormat.recall({ plan, namespace });
    const kept = values && engine.withoutCredentials(toJson(values, "memory") as JsonObject, program, env);
    return kept && { [plan.name]: kept };
  }
  let memory: Record<string, JsonObject> | undefined;
  for (const name of graphNames) {
    const values = await engine.store.memory(namespace ?? "default", name);
    if (Object.keys(values).length === 0) continue;
    memory ??= {};
    put(memory, name, seal(values, "memory") as JsonObject);
  }
  return memory;
}
