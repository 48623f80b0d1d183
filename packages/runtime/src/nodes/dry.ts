import { GraphError } from "@graph/spec/errors";
import { type Json, toJson } from "@graph/spec/json";
import type { Job, Work } from "../jobs/job.ts";
import { withUsableChoice } from "../scheduler/made-up-choice.ts";
import { behaviourOf } from "./index.ts";
import { standIn } from "./scripted.ts";

/** What a placeholder can cause, as an answer that misses a `pattern`, or as a file's name. */
const OF_PLACEHOLDERS = new Set(["invalid-output", "no-choice"]);
const OF_READING_THEM = new Set([
  "invalid-media",
  "empty-prompt",
  "invalid-attachment",
  "missing-file",
  "unknown-media",
]);

/** Does a visit's work in a dry run, and goes on where only a placeholder stands in the way. */
export async function dryResult(job: Job, work: Work): Promise<Json> {
  const { visit, services } = job;
  const { plan, features } = visit.node;
  if (features.question || services.mock?.answerAt(visit, 0)) return work(job);
  const isMadeUp = (): boolean =>
    behaviourOf(plan).hasEffects === true || visit.recordsIfAny !== undefined || visit.madeUpReads > 0;
  let result: Json;
  try {
    result = await work(job);
  } catch (error) {
    const code = GraphError.is(error) ? error.code : "";
    if (!(OF_PLACEHOLDERS.has(code) ? isMadeUp() : OF_READING_THEM.has(code) && visit.madeUpReads > 0))
      throw error;
    const value = standIn(job);
    result = toJson(plan.choices && typeof value === "string" ? { choice: value } : value, "The answer");
  }
  if (!isMadeUp()) return result;
  job.isMadeUp = true;
  return plan.choices ? withUsableChoice(visit, result) : result;
}
