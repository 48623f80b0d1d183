import { type JsonObject, messageOf, toJson } from "@graph/spec/plan";
import type { Environment } from "../driver/environment.ts";
import type { RunStartEvent } from "../events.ts";
import type { FormatMemory } from "../extensions/format.ts";
import type { Program } from "../program.ts";
import { resultOf } from "../result.ts";
import type { Engine, Opened } from "../runs/engine.ts";

// For a format that has its own place for memory.

export function formatMemoryOf({ extensions }: Engine, { plan }: Program): FormatMemory | undefined {
  return extensions.formats.get(plan.format ?? "")?.memory;
}

export async function recallOfFormat(
  memory: FormatMemory,
  { plan }: Program,
  { namespace, start }: { namespace: string | undefined; start: RunStartEvent },
  environment: Environment,
): Promise<Pick<RunStartEvent, "memory">> {
  // A runtime that mocks all its runs was given that place for them. Any other has real runs there.
  const isApart = start.hasOwnScript && !start.dryRun;
  const values = await memory.recall({
    plan,
    namespace: isApart ? `${namespace ?? plan.name} (mock)` : namespace,
  });
  return values
    ? { memory: { [plan.name]: environment.reveal(toJson(values, "memory") as JsonObject) } }
    : {};
}

export async function keepOfFormat(
  engine: Engine,
  opened: Pick<Opened, "run" | "program" | "environment">,
  warn: (code: string, message: string) => void,
): Promise<void> {
  const { run, program, environment } = opened;
  const memory = formatMemoryOf(engine, program);
  const { dryRun, mock, forkOf } = run.start;
  // A mock fork has the memory of its original, which may be real.
  if (!memory || !run.hasEnded || dryRun || (mock && forkOf !== undefined)) return;
  try {
    const result = resultOf(opened);
    await memory.keep({
      plan: program.plan,
      result: { ...result, output: environment.conceal(result.output) },
      events: await engine.store.events(run.id),
    });
  } catch (error) {
    warn("state-not-saved", messageOf(error));
  }
}
