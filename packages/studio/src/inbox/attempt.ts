import type { QuestionList } from "@graph/server/internal";
import type { JsonObject } from "@graph/spec";
import { getOwn } from "@graph/spec/json";
import { ApiError, api, runUrl } from "../api/client.ts";
import { fieldsOf, holdsSecret } from "../forms/fields.ts";
import { keep, readKept, useKept } from "../ui/kept.ts";

export type Question = QuestionList["questions"][number];

/** The answer that this tab gave. It is `sent` until the server has said what became of it. */
export interface Attempt {
  choice?: string;
  /** By field, the JSON that the run has if it took this answer. Secrets are left out. */
  values?: [name: string, json: string][];
  /** An earlier answer from this tab got no response, and may be the one that counted. */
  isSecond?: boolean;
  status: "sent" | "taken" | "late";
}

/** A run's id can be used again once the run is removed. */
export const keyOf = (run: string, { id, since }: Question): string => JSON.stringify([run, id, since]);

const attemptKey = (run: string, question: Question): string => `attempt:${keyOf(run, question)}`;

export const useAttempt = (run: string, question: Question): Attempt | undefined =>
  useKept<Attempt | undefined>(attemptKey(run, question), undefined)[0];

function valuesOf({ form, choices }: Question, given: JsonObject): Attempt["values"] {
  return fieldsOf(form ?? {}).flatMap((field): [string, string][] => {
    const json = JSON.stringify(getOwn(given, field.name) ?? field.schema.default ?? null);
    const isChoice = field.name === "choice" && choices.length > 0;
    return isChoice || holdsSecret(field, json) ? [] : [[field.name, json]];
  });
}

/** Whether the answer that the run took is just like this one. */
export function isSameAnswer({ choice, values = [] }: Attempt, { choices, outcome }: Question): boolean {
  const taken = outcome?.answer ?? {};
  return (
    (choices.length === 0 || taken.choice === choice) &&
    values.every(([name, json]) => JSON.stringify(getOwn(taken, name) ?? null) === json)
  );
}

/** Answers this one wait, and notes whether the answer was in time. */
export async function sendAnswer(
  run: string,
  question: Question,
  choice: string | undefined,
  fields: JsonObject,
): Promise<void> {
  const key = attemptKey(run, question);
  const earlier = readKept<Attempt>(key);
  const { id, kind } = question;
  const body =
    kind === "pause"
      ? { answers: { [id]: {} }, set: fields.state }
      : { answers: { [id]: choice === undefined ? fields : { ...fields, choice } } };
  const isSecond = earlier?.status === "sent";
  keep(key, { choice, values: valuesOf(question, fields), isSecond, status: "sent" });
  try {
    await api("POST", runUrl(run, "answer"), { ...body, wait: false });
    keep(key, { choice, status: "taken" });
  } catch (error) {
    const { status = 0, body: { code = "" } = {} } = error instanceof ApiError ? error : {};
    if (code === "already-answered" || code === "wait-closed") {
      // It may have lost to itself, if the response to it went missing.
      if (!isSecond) keep(key, { choice, status: "late" });
      return;
    }
    if (status >= 400 && status < 500) keep(key, earlier);
    throw error;
  }
}
