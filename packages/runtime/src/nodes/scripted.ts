import { GraphError } from "@graph/spec/errors";
import { type Json, type JsonObject, toJson } from "@graph/spec/json";
import {
  type CompiledNode,
  featuresOf,
  holdsMedia,
  mediaSchema,
  needsOf,
  placeholder,
  type ScriptedAnswer,
  updatableBy,
} from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { Job } from "../jobs/job.ts";
import { hasScriptFiles, takeScriptFiles } from "../media/script-files.ts";
import type { Mock } from "../mock/mock.ts";
import { sleep } from "../platform/clock.ts";
import { timeoutMessage } from "../scheduler/timers.ts";
import { resultCheck } from "./check-result.ts";
import { checkAnswer } from "./human.ts";
import { behaviourOf } from "./index.ts";

/** What stands in for a node's work, if anything does. */
export function scriptedResult(job: Job, mock: Mock): Promise<Json> | undefined {
  const { mocks, runs, hasEffects } = behaviourOf(job.visit.node.plan);
  if (mocks !== "result") return undefined;
  const { visit } = job;
  // A visit that is resumed has had its answer.
  if (visit.isReceiving && mock.answerAt(visit, mock.placeOf(visit.path) - 1)?.waits) return undefined;
  const next = mock.take(visit);
  job.scripted = next?.position;
  if (visit.node.features.signal !== undefined) {
    if (next?.answer.waits) return undefined;
    if (next?.answer.timesOut) throw scriptedTimeout(visit.node);
  }
  if (!next && !(hasEffects && job.services.isDryRun)) return undefined;
  const play = (): Promise<Json> => playAnswer(job, next?.answer ?? {});
  // A scripted call counts against `max_parallel`, as the real one would.
  return runs === "calls" || runs === "process" ? job.admission.run(job, play) : play();
}

function scriptedTimeout(node: CompiledNode): GraphError {
  if (node.plan.timeout !== undefined) return new GraphError("timeout", timeoutMessage(node));
  return new GraphError("invalid-mock", 'The mock script has "$timeout" for a node that has no "timeout".');
}

async function playAnswer(
  job: Job,
  { value: scripted, error, delayMs, updates }: ScriptedAnswer,
): Promise<Json> {
  const { plan } = job.visit.node;
  if (delayMs) await sleep(job.services.clock, delayMs, job.signal);
  if (error) throw new GraphError(error.code, error.message, error.printed);
  if (updates)
    job.writes = declaredWrites(
      job.visit.node,
      hasScriptFiles(updates) ? await withMedia(job, updates) : updates,
    );
  const { question, output } = featuresOf(plan);
  const fields = question?.form ?? output;
  let value = hasScriptFiles(scripted) ? await withMedia(job, scripted as Json) : scripted;
  if (fields && holdsMedia(fields) && value !== undefined) {
    const { takeIn } = await import("../media/of-job.ts");
    value = await takeIn(job, fields, value, "The mock script's answer", "invalid-mock");
  }
  if (question) return checkAnswer({ ...question, needs: needsOf(job.visit.node) }, value);
  const result = value === undefined ? standIn(job) : value;
  return resultCheck(plan)(
    toJson(plan.choices && typeof result === "string" ? { choice: result } : result, "The answer"),
  );
}

async function withMedia<T extends Json>(job: Job, scripted: T): Promise<T> {
  const { takeIn } = await import("../media/of-job.ts");
  const take = (url: string): Promise<Json> =>
    takeIn(job, mediaSchema(), url, "The mock script's answer", "invalid-mock");
  return (await takeScriptFiles(scripted, take)) as T;
}

function declaredWrites({ plan, graph }: CompiledNode, updates: readonly JsonObject[]): Change[] {
  const writes = updates.flatMap((patch) => Object.entries(patch));
  const stray = writes.find(([field]) => !updatableBy(graph.plan, plan).includes(field));
  if (!stray) return writes;
  throw new GraphError(
    "invalid-state",
    `The mock script updates "${stray[0]}", which is not in the "writes" of a code node or of the node's tools.`,
  );
}

export function standIn({ visit }: Job): Json {
  const { plan } = visit.node;
  const { output } = featuresOf(plan);
  if (output) return placeholder(output, visit.path);
  return behaviourOf(plan).placeholder?.(visit.path) ?? plan.choices?.[0]?.name ?? `(${visit.path})`;
}
