import { getOwn, type JsonObject } from "@graph/spec/json";
import type { PromptSettings } from "@graph/spec/plan";
import type { Job } from "../../jobs/job.ts";
import type { Frame } from "../../scheduler/run.ts";
import { describeUnlisted } from "../../turns/unlisted.ts";
import { placeOf, type Turn } from "../transcript.ts";
import { isQuestion } from "./read.ts";

function isOfThread({ owner, graph }: Frame, field: string): boolean {
  if (!owner) return graph.fields.get(field)?.scope === "thread";
  return owner.node.features.child?.share?.includes(field) === true && isOfThread(owner.frame, field);
}

/** Tells of the thread's calls that no message has. It is a whole exchange, since some vendors want the roles to alternate. */
export function unlistedTurn(
  { visit }: Job,
  { maxContextTokens }: PromptSettings,
  field: string,
  entries: readonly JsonObject[],
): Turn | undefined {
  const { unlisted } = visit.frame.run.root.state;
  if (!unlisted || !isOfThread(visit.frame, field)) return undefined;
  // A character for each token is about a quarter of the context.
  const content = describeUnlisted(unlisted, maxContextTokens);
  // It never comes between a question and its answer.
  let index = getOwn(unlisted.before, field) ?? 0;
  while (index < entries.length && !isQuestion(entries[index] as JsonObject)) index++;
  return {
    at: placeOf(index),
    messages: [
      { role: "user", content },
      { role: "assistant", content: "[Noted.]" },
    ],
  };
}
