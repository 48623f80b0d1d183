import { GraphError } from "@graph/spec/errors";
import { toJson } from "@graph/spec/json";
import { checkInput, checkVars, holdsMedia, readLimits } from "@graph/spec/plan";
import { maxRunsOf } from "../budgets/slots.ts";
import { JOURNAL_VERSION, type RunStartEvent } from "../events.ts";
import type { Value } from "../extensions/handler.ts";
import type { Lease, NewRun } from "../extensions/store.ts";
import { type Graph, type GraphSource, isLoaded, placed } from "../load.ts";
import { formatMemoryOf, recallOfFormat } from "../memory/of-format.ts";
import { recall } from "../memory/recall.ts";
import { checkFiles } from "../models/given-files.ts";
import { type Program, settingOf } from "../program.ts";
import type { RunResult } from "../result.ts";
import { begin } from "../scheduler/apply.ts";
import type { Environment } from "../secrets/environment.ts";
import { hookSecretsOf } from "../secrets/hook-secrets.ts";
import { readThread } from "../stores/reading.ts";
import { RunStore } from "../stores/run-store.ts";
import { inTurn } from "../threads/busy.ts";
import type { Place } from "../threads/line.ts";
import { claimIn } from "./claim.ts";
import type { Engine } from "./engine.ts";
import { placeFor } from "./executor.ts";
import { checkModel } from "./extensions.ts";
import { drive } from "./holding.ts";
import { isRepeated, requestOf } from "./idempotent.ts";
import { modeOf } from "./mode.ts";
import { checkName } from "./names.ts";
import { storedNamespace } from "./namespaces.ts";
import type { RunOptions } from "./options.ts";
import { threadNeeds } from "./preconditions.ts";
import { resultNow } from "./results.ts";

export async function startRun(
  engine: Engine,
  source: GraphSource,
  given: unknown,
  options: RunOptions,
): Promise<RunResult<Value, Value>> {
  for (const option of ["id", "namespace", "thread", "messageId", "model"] as const)
    checkName(option, options[option]);
  engine.assertOpen();
  return inTurn(engine, options, (place) => tryToStart(engine, source, given, options, place));
}

async function tryToStart(
  engine: Engine,
  source: GraphSource,
  given: unknown,
  options: RunOptions,
  place?: Place,
): Promise<RunResult<Value, Value>> {
  const { id = crypto.randomUUID(), thread, model } = options;
  const graph = isLoaded(source)
    ? placed(source, engine.extensions.platform)
    : await engine.programs.load(source);
  const program = await engine.programs.of(graph, engine.options.dryRun || options.dryRun);
  const start = startWithoutInput(engine, graph, program, options);
  const hookSecrets = hookSecretsOf(graph, options);
  if (hookSecrets.length > 0) start.credentials = hookSecrets;
  const mode = modeOf([start]);
  const namespace = storedNamespace(options.namespace ?? "default", start.mock !== undefined);
  const record: NewRun = {
    id,
    graph: start.graph,
    planHash: program.hash,
    namespace,
    threadLength: 0,
    createdAt: 0,
    mode,
    file: start.file,
  };
  // A dry run only reads its thread, so it neither waits for a real run nor holds one up.
  if (thread !== undefined && mode === "dry") record.fromThread = start.thread = thread;
  else if (thread !== undefined) record.thread = thread;

  const variables = engine.options.envFor
    ? await engine.environments.variablesFor({ ...record, thread }, options)
    : options.env;
  const newEnvironment = (): Environment => engine.environments.create(program.credentials, variables, start);
  const intake = holdsMedia(program.plan.input)
    ? new (await import("../media/intake.ts")).Intake(engine.store, namespace, "invalid-input")
    : undefined;
  const taken = intake ? await intake.takeFields(program.plan.input, given, "The input") : given;
  const asked = taken === undefined ? undefined : toJson(taken, "The input");
  if (options.id !== undefined)
    start.request = requestOf([asked, toJson(options.vars ?? {}, "vars"), model], newEnvironment());
  const format = engine.extensions.formats.get(program.plan.format ?? "");
  const input = format?.input ? toJson((await format.input(asked, program.plan)) ?? {}, "The input") : asked;
  const checked = (): Pick<RunStartEvent, "input" | "vars"> => ({
    input: checkInput(program.root, input ?? {}, "The input"),
    ...(options.vars !== undefined && { vars: checkVars(program.graphs, options.vars, format) }),
  });
  const repeats = async (): Promise<boolean> =>
    options.idempotent === true &&
    isRepeated(engine, {
      record,
      program,
      start,
      checked,
      isCompiled: graph.code !== undefined,
      environment: newEnvironment(),
    });
  // First, since the graph may have been edited so that it would refuse the request.
  if (options.id !== undefined && (await repeats())) return resultNow(engine, id, options);
  Object.assign(start, checked());

  const executor = engine.options.executor && (await placeFor(engine, options));
  if (executor !== undefined) record.executor = executor;
  else {
    if (model !== undefined && mode === "real") checkModel(program, engine.extensions, model);
    await engine.programs.check(program, [start]);
  }

  if (place) await place.turn();

  // After the check, since a module that it loads may set variables.
  const environment = newEnvironment();
  const ofFormat = formatMemoryOf(engine, program);
  Object.assign(
    start,
    ofFormat
      ? await recallOfFormat(engine, program, ofFormat, { namespace: options.namespace, start }, environment)
      : await recall({ engine, namespace, dir: graph.dir }, program, environment),
  );
  // Memory is for all runs, so one run's credential in it must not hold up the others. They get its name.
  environment.missing = [];
  const carried = thread === undefined ? [] : await readThread(engine.store, namespace, thread, environment);
  if (start.thread !== undefined) start.carried = carried.slice(-1);
  else record.threadLength = carried.length;
  if (environment.missing.length > 0) throw threadNeeds(thread as string, environment);
  const { ownNames } = environment;
  if (ownNames.length > 0) start.env = ownNames;

  const maxRuns = await maxRunsOf(engine, namespace);

  // Loading code takes time that is not the run's.
  record.createdAt = start.at = engine.now();
  const run = begin(settingOf(program, { id, namespace, thread }, carried), start);
  const journal = run.step.events;
  const store = new RunStore(engine, environment);
  let lease: Lease;
  try {
    const terms = { claim: claimIn(options), maxLive: maxRuns, chunks: intake?.chunks };
    lease = await store.create(record, program.plan, journal, terms);
  } catch (error) {
    if (await repeats()) return resultNow(engine, id, options);
    if (!options.idempotent || !GraphError.is(error) || error.code !== "run-exists") throw error;
    throw new GraphError(
      "run-exists",
      `There is a run "${id}" already, which was asked for with another graph, input, vars, model, limits, thread, namespace or mode. Choose another id.`,
    );
  }
  place?.leave();
  engine.programs.useCode(record, graph.code, engine.store);
  const opened = { program, run, journal, environment, store };
  if (executor !== undefined)
    return (await import("./executor-calls.ts")).handOver(engine, opened, lease, options);
  return drive(engine, opened, lease, options, (driver) => driver.start());
}

function startWithoutInput(
  engine: Engine,
  { dir, file, isDraft }: Graph,
  program: Program,
  options: RunOptions,
): RunStartEvent {
  const start: RunStartEvent = {
    event: "run_start",
    at: 0,
    version: JOURNAL_VERSION,
    graph: program.plan.name,
    input: {},
    cwd: engine.extensions.platform.resolve("."),
  };
  if (dir !== undefined) start.dir = dir;
  if (file !== undefined) start.file = file;
  if (isDraft) start.isDraft = true;
  if (options.untrusted) start.isUntrusted = true;
  if (options.messageId !== undefined) start.messageId = options.messageId;
  const files = options.files === undefined ? undefined : checkFiles(program, options.files);
  if (files) start.files = files;
  if (options.model !== undefined) start.model = options.model;
  const limits = readLimits(options.limits);
  if (limits) start.limits = limits;
  if (engine.options.dryRun || options.dryRun) start.dryRun = true;
  // The one-off `run` gives the same options to its runtime.
  const ownScript = options.mock === engine.options.mock ? undefined : options.mock;
  const mock = engine.modes.scriptFor(program, ownScript);
  if (mock) start.mock = mock;
  if (ownScript !== undefined) start.hasOwnScript = true;
  return start;
}
