import { messageOf } from "@graph/spec/errors";
import { type JsonObject, toJson } from "@graph/spec/json";
import type { RunStartEvent } from "../events.ts";
import type { FormatMemory } from "../extensions/format.ts";
import type { Program } from "../program.ts";
import { resultOf } from "../result.ts";
import type { Engine } from "../runs/engine.ts";
import type { ReplayedRun } from "../runs/reading.ts";
import type { Environment } from "../secrets/environment.ts";
import { readMemory, restoreEvents } from "../stores/reading.ts";
import { claimsOn } from "./places.ts";

// For a format that has its own place for memory.

/** The claim that real runs leave in the store. */
const REAL = "real";

export function formatMemoryOf({ extensions }: Engine, { plan }: Program): FormatMemory | undefined {
  return extensions.formats.get(plan.format ?? "")?.memory;
}

export async function recallOfFormat(
  engine: Engine,
  { plan }: Program,
  memory: FormatMemory,
  { namespace, start }: { namespace: string | undefined; start: RunStartEvent },
  environment: Environment,
): Promise<Pick<RunStartEvent, "memory" | "adopted">> {
  const claims = claimsOn(plan.name);
  const isReal = Object.hasOwn((await readMemory(engine.store, namespace ?? "default", claims)).value, REAL);
  // A runtime that mocks all its runs was given that place for them, unless real runs use it too.
  const isApart = start.mock !== undefined && (isReal || start.hasOwnScript);
  const values = await memory.recall({
    plan,
    namespace: isApart ? `${namespace ?? plan.name} (mock)` : namespace,
  });
  if (!values) return {};
  return {
    memory: { [plan.name]: environment.reveal(toJson(values, "memory") as JsonObject) },
    ...(!isReal && !start.mock && { adopted: [{ graph: claims, key: REAL, value: true, append: false }] }),
  };
}

export async function keepOfFormat(
  engine: Engine,
  opened: Pick<ReplayedRun, "run" | "program" | "environment">,
  warn: (code: string, message: string) => void,
): Promise<void> {
  const { store } = engine;
  const { run, program, environment } = opened;
  const memory = formatMemoryOf(engine, program);
  if (!memory || !run.hasEnded || run.start.dryRun || run.start.hasRealMemory) return;
  try {
    const result = resultOf(opened);
    await memory.keep({
      plan: program.plan,
      result: { ...result, output: environment.conceal(result.output) },
      events: await restoreEvents(store, run.id, await store.events(run.id), { reveal: (value) => value }),
    });
  } catch (error) {
    warn("state-not-saved", messageOf(error));
  }
}
