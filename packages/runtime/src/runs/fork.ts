import { didYouMean, GraphError, seal } from "@graph/spec/plan";
import { JOURNAL_VERSION, type RunStartEvent } from "../events.ts";
import { checkInput } from "../input.ts";
import { keptScript } from "../mock/kept.ts";
import type { RunResult } from "../result.ts";
import { findNode } from "../scheduler/paths.ts";
import { startOf } from "../scheduler/replay.ts";
import { rerunFrom } from "../scheduler/rerun.ts";
import { type Engine, settingOf } from "./engine.ts";
import { far, placeFor } from "./executor.ts";
import type { ForkOptions } from "./options.ts";
import { prepare, withLease } from "./resume.ts";
import { checkName } from "./start.ts";

export async function forkRun(engine: Engine, originalId: string, options: ForkOptions): Promise<RunResult> {
  const { from, id = crypto.randomUUID() } = options ?? {};
  checkName("id", id);
  checkName("from", from ?? "");
  const original = await engine.read(originalId);
  const edited = options.graph === undefined ? undefined : await engine.load(options.graph);
  const program = edited ? await engine.program(edited) : original.program;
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

  const earlier = startOf(originalId, original.journal);
  const carried = earlier.carried ?? original.setting.carried;
  const executor = await placeFor(engine, options);
  const start = seal(
    {
      ...earlier,
      at: engine.now(),
      version: JOURNAL_VERSION,
      graph: program.plan.name,
      input: checkInput(program.root, earlier.input, "The run's input"),
      cwd: executor && engine.extensions.host.resolve("."),
      forkOf: originalId,
      thread: undefined,
      carried: carried.length > 0 ? carried : undefined,
      mock: engine.scriptToKeep(program, options.env) ?? keptScript(original.journal),
      ...(engine.options.dryRun && { dryRun: true }),
      ...(edited && { dir: edited.dir, file: edited.file }),
    },
    "The run",
  ) as unknown as RunStartEvent;
  if (executor === undefined) await engine.check(program, [start]);

  const { run, journal } = rerunFrom(from, original, settingOf(program, { id }, []), start);
  const { namespace } = original.stored;
  const record = {
    id,
    graph: start.graph,
    planHash: program.hash,
    namespace,
    threadLength: 0,
    createdAt: start.at,
    ...(executor !== undefined && { executor }),
  };
  const lease = await engine.store.create(record, program.plan, journal);
  if (executor !== undefined)
    return (await far()).handOver(engine, { program, run, journal }, lease, options);
  return withLease(engine, lease, () => prepare(engine, { program, run, journal }, options));
}
