import { GraphError } from "@graph/spec/errors";
import { type Json, type JsonObject, toJson } from "@graph/spec/json";
import type { PlanNode } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { Job } from "../jobs/job.ts";
import type { Mock } from "../mock/mock.ts";
import { placeholder } from "../mock/placeholder.ts";
import type { ScriptedAnswer } from "../mock/script.ts";
import { sleep } from "../platform/clock.ts";
import { resultCheck } from "./check-result.ts";
import { checkAnswer } from "./human.ts";

/** Agents, gates and a format's handlers always run: their model calls are scripted. */
export const isScriptedWhole = (plan: PlanNode): boolean =>
  plan.type !== "agent" && plan.type !== "gate" && !("builtIn" in plan);

/** What stands in for a node's work, if anything does. */
export function scriptedResult(job: Job, mock: Mock): Promise<Json> | undefined {
  const { plan } = job.visit.node;
  const { type } = plan;
  if (!isScriptedWhole(plan)) return undefined;
  const next = mock.take(job.visit);
  job.scripted = next?.position;
  const neverRuns = job.services.isDryRun && (type === "code" || type === "command");
  if (!next && !neverRuns) return undefined;
  const play = (): Promise<Json> => playAnswer(job, next?.answer ?? {});
  return type === "command" || type === "tool" ? job.admission.run(job, play) : play();
}

async function playAnswer(job: Job, { value, error, delayMs, updates }: ScriptedAnswer): Promise<Json> {
  const { plan } = job.visit.node;
  if (delayMs) await sleep(job.services.clock, delayMs, job.signal);
  if (error) throw new GraphError(error.code, error.message, error.printed);
  if (updates) job.writes = declaredWrites(plan, updates);
  if (plan.type === "human") {
    return checkAnswer(
      { choices: plan.choices?.map(({ name }) => name) ?? [], form: plan.form ?? null },
      value,
    );
  }
  const result = value === undefined ? standIn(job) : value;
  return resultCheck(plan)(
    toJson(plan.choices && typeof result === "string" ? { choice: result } : result, "The answer"),
  );
}

function declaredWrites(plan: PlanNode, updates: readonly JsonObject[]): Change[] {
  const writes = updates.flatMap((patch) => Object.entries(patch));
  const stray = writes.find(([field]) => plan.type !== "code" || !plan.writes.includes(field));
  if (!stray) return writes;
  throw new GraphError(
    "invalid-state",
    `The mock script updates "${stray[0]}", which is not in the "writes" of a code node.`,
  );
}

function standIn({ visit }: Job): Json {
  const { plan } = visit.node;
  if ("output" in plan && plan.output) return placeholder(plan.output, visit.path);
  if (plan.type === "command") return { stdout: `(${visit.path})`, stderr: "", code: plan.okCodes[0] ?? 0 };
  return plan.choices?.[0]?.name ?? `(${visit.path})`;
}
