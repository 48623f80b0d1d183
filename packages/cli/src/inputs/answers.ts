import type { ResumeOptions, Wait } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { jsonOrText, parseJson } from "./values.ts";

const WAIT_ID = /^[^\s{"]+@\d+(\.\d+)?$/;

/** The runtime fits text to the wait's choice or only field, so a choice such as `1.0` must stay text. */
function parseAnswer(text: string): Json {
  if (text.trimStart().startsWith("{")) return parseJson(text, "The answer");
  return text.startsWith('"') ? jsonOrText(text, "The answer") : text;
}

/** An answer may itself hold `=`, so what comes before one counts only if it is a wait's id or a waiting node. */
function split(text: string, waiting: readonly Wait[]): [wait: string | undefined, answer: string] {
  const at = text.indexOf("=");
  const name = text.slice(0, Math.max(at, 0));
  const ids = WAIT_ID.test(name) ? [name] : waiting.filter(({ node }) => node === name).map(({ id }) => id);
  if (ids.length > 1)
    throw new GraphError("ambiguous-answer", `"${name}" has several waits: ${ids.join(", ")}.`);
  return ids.length === 0 ? [undefined, text] : [ids[0], text.slice(at + 1)];
}

/** Reads each `--answer [WAIT=]CHOICE_OR_JSON`. */
export function parseAnswers(
  texts: readonly string[],
  waiting: readonly Wait[],
): Pick<ResumeOptions, "answer" | "answers"> {
  const answers: Record<string, Json> = {};
  for (const text of texts) {
    const [wait, answer] = split(text, waiting);
    if (wait === undefined && texts.length === 1) return { answer: parseAnswer(answer) };
    if (wait === undefined || wait in answers)
      throw new GraphError(
        "ambiguous-answer",
        "Each of several answers must name its own wait: --answer WAIT=ANSWER.",
      );
    answers[wait] = parseAnswer(answer);
  }
  return texts.length > 0 ? { answers } : {};
}
