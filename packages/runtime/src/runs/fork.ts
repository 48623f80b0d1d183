import { didYouMean, GraphError } from "@graph/spec/errors";
import { freezeJson } from "@graph/spec/json";
import { checkInput, findNode, readLimits } from "@graph/spec/plan";
import { maxRunsOf } from "../budgets/slots.ts";
import { JOURNAL_VERSION, type RunStartEvent } from "../events.ts";
import { recall } from "../memory/recall.ts";
import { keptScript } from "../mock/kept.ts";
import { settingOf } from "../program.ts";
import type { RunResult } from "../result.ts";
import { startOf } from "../scheduler/replay.ts";
import { rerunFrom } from "../scheduler/rerun.ts";
import { RunStore } from "../stores/run-store.ts";
import { originOf } from "../stores/summary.ts";
import type { Engine } from "./engine.ts";
import { placeFor } from "./executor.ts";
import { givenLimits } from "./limits.ts";
import { modeOf } from "./mode.ts";
import { checkName } from "./names.ts";
import { givenNamespace, storedNamespace } from "./namespaces.ts";
import type { ForkOptions } from "./options.ts";
import { checkFolder, checkVariables } from "./preconditions.ts";
import { planOf, readRun } from "./reading.ts";
import { prepare, withLease } from "./resume.ts";

export async function forkRun(engine: Engine, originalId: string, options: ForkOptions): Promise<RunResult> {
  const { from, id = crypto.randomUUID() } = options ?? {};
  checkName("id", id);
  checkName("from", from ?? "");
  const original = await readRun(engine, originalId, options);
  checkVariables(originalId, original.journal, original.environment);
  const edited = options.graph === undefined ? undefined : await engine.programs.load(options.graph);
  const earlier = startOf(originalId, original.journal);
  const isDry = engine.options.dryRun || original.stored.mode === "dry";
  const program = await engine.programs.of(
    edited ?? { plan: await planOf(engine, original.stored), dir: earlier.dir, code: original.program.code },
    isDry,
  );
  const { missing, caller } = findNode(program.root, from);
  if (caller !== undefined)
    throw new GraphError(
      "invalid-call",
      `"${from}" is part of a tool call. Fork from "${caller}", which makes it.`,
    );
  if (missing)
    throw new GraphError(
      "unknown-node",
      `There is no node "${from}" to fork from.${didYouMean(missing.name, missing.known)}`,
    );

  const carried = earlier.carried ?? original.setting.carried.slice(-1);
  const executor = await placeFor(engine, options);
  const environment = original.environment.declaring(program.credentials);
  const limits = givenLimits(original.journal);
  const copy = freezeJson(
    {
      ...earlier,
      at: engine.now(),
      version: JOURNAL_VERSION,
      graph: program.plan.name,
      // A schema that changes values has changed these already.
      input: {
        ...checkInput(program.root, earlier.input, "The run's input"),
        ...(program.plan.checks && earlier.input),
      },
      cwd: earlier.cwd ?? engine.extensions.platform.resolve("."),
      limits: options.limits === undefined ? limits : { ...limits, ...readLimits(options.limits) },
      env: environment.ownNames.length > 0 ? environment.ownNames : undefined,
      request: undefined,
      memoryVersions: undefined,
      forkOf: originalId,
      thread: undefined,
      carried: carried.length > 0 ? carried : undefined,
      mock: engine.modes.scriptFor(program) ?? keptScript(original.journal),
      ...(!engine.modes.isReal && modeOf(original.journal) === "real" && { hasRealMemory: true }),
      ...(engine.options.dryRun && { dryRun: true }),
      ...(edited && { dir: edited.dir, file: edited.file }),
    },
    "The run",
  ) as unknown as RunStartEvent;
  const namespace = storedNamespace(givenNamespace(original.stored.namespace), copy.mock !== undefined);
  const { memoryPlaces, adopted } = await recall({ engine, namespace, dir: copy.dir }, program, environment);
  environment.missing = [];
  const start = freezeJson({ ...copy, memoryPlaces, adopted }, "The run") as unknown as RunStartEvent;
  if (executor === undefined) {
    await checkFolder(engine.extensions.platform, originalId, start, program);
    await engine.programs.check(program, [start]);
  }

  const { run, journal } = rerunFrom(from, original, settingOf(program, { id, namespace }, []), start);
  const record = {
    id,
    graph: start.graph,
    planHash: program.hash,
    namespace,
    threadLength: 0,
    createdAt: start.at,
    ...originOf(start),
    fromThread: original.stored.thread ?? original.stored.fromThread,
    ...(executor !== undefined && { executor }),
  };
  const maxRuns = await maxRunsOf(engine, namespace);
  const lease = await new RunStore(engine, environment).create(record, program.plan, journal, {
    maxLive: maxRuns,
    chunks:
      namespace === original.stored.namespace
        ? undefined
        : await (await import("../media/for-runs.ts")).copiesFor(
            engine.store,
            original.stored.namespace,
            journal,
          ),
  });
  engine.programs.useCode(record, program.code, engine.store);
  const opened = { program, run, journal, environment };
  if (executor !== undefined)
    return (await import("./executor-calls.ts")).handOver(engine, opened, lease, options);
  return withLease(engine, lease, options, () => prepare(engine, opened, "take up"));
}
