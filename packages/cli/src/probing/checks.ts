import type { JsonObject } from "@graph/runtime";
import { factsOf, type ModelEntry } from "@graph/spec/plan";
import { excerpt, plural } from "../print/format.ts";
import * as mends from "./mends.ts";
import { PARCEL_TOOL, PARCEL_TOWN } from "./parcel.ts";
import type { Trial } from "./trials.ts";

/** From worst to best. `works` is better than `detour`, which works at the cost of a refused request. */
export const GRADES = ["fails", "unsure", "detour", "works"] as const;

export interface Verdict {
  grade: (typeof GRADES)[number];
  detail: string;
}

export interface Check {
  name: string;
  /** The keys of the agent that tries it. Checks with the same keys share a trial. */
  agent: JsonObject;
  /** Its `max_tokens` is what it tries, and is never raised. */
  setsLimit?: true;
  /** A `max_tokens` that is enough to see whether a setting settles an `unsure`. */
  glance?: number;
  /** The codes of errors that `judge` reads. Any other fails the check. */
  reads?: readonly string[];
  /** Why there is nothing to try. */
  skip?(entry: ModelEntry): string | undefined;
  judge(trial: Trial): Verdict;
  mends: readonly mends.Mend[];
}

const works = (detail: string): Verdict => ({ grade: "works", detail });
const unsure = (detail: string): Verdict => ({ grade: "unsure", detail });
const fails = (detail: string): Verdict => ({ grade: "fails", detail });

export function piecesOf({ events }: Trial, kind: "text" | "reasoning"): string[] {
  return events.flatMap((event) => (event.event === "token" && event.kind === kind ? event.text : []));
}

const textOf = (trial: Trial): string => piecesOf(trial, "text").join("");

/** Thoughts that stand in the answer would be read as the answer. */
function strayThoughts({ output }: Trial): Verdict | undefined {
  const tag = /<\/?think>/.exec(typeof output === "string" ? output : "")?.[0];
  return tag === undefined ? undefined : fails(`The answer has ${tag} in it.`);
}

const LOW_LIMIT = 16;
/** The answer is long enough to arrive in pieces, and to pass the low limit. */
const COUNTING = {
  system: "You follow instructions exactly.",
  prompt: "Count from 1 to 40, with a comma and a space between the numbers. Write nothing else.",
  max_tokens: 1024,
};

export const REPLY: Check = {
  name: "reply",
  agent: COUNTING,
  // A small model may ramble on.
  reads: ["answer-cut"],
  judge: (trial) =>
    strayThoughts(trial) ??
    (textOf(trial).trim() === "" ? fails("The answer is empty.") : works(`"${excerpt(textOf(trial), 24)}"`)),
  mends: mends.FOR_REPLY,
};

const STREAMING: Check = {
  ...REPLY,
  name: "streaming",
  judge(trial) {
    const pieces = piecesOf(trial, "text").length;
    return pieces > 1
      ? works(`The answer came in ${pieces} pieces.`)
      : unsure("The answer came in one piece, so none of it can be shown early.");
  },
  mends: [],
};

const USAGE: Check = {
  ...REPLY,
  name: "usage",
  judge({ events }) {
    const last = events.findLast((event) => event.event === "model_reply" || event.event === "model_error");
    const { inputTokens = 0, outputTokens = 0 } = last?.usage ?? {};
    return inputTokens > 0 && outputTokens > 0
      ? works(`It counted ${plural(inputTokens, "token")} in and ${outputTokens} out.`)
      : fails("It reports no usage, so each call counts against limits as its worst case.");
  },
  mends: mends.FOR_USAGE,
};

const TOKEN_LIMIT: Check = {
  name: "token-limit",
  agent: { ...COUNTING, max_tokens: LOW_LIMIT },
  setsLimit: true,
  reads: ["answer-cut"],
  skip: ({ options = {} }) =>
    Object.keys(options).some((key) => /^max_\w*tokens$/.test(key))
      ? 'Its "options" set the limit.'
      : undefined,
  judge(trial) {
    // Digits and commas make short tokens.
    const written = textOf(trial).length;
    if (written > LOW_LIMIT * 8)
      return fails(
        `It wrote ${written} characters under a limit of ${LOW_LIMIT} tokens, so no cap can hold.`,
      );
    return trial.error
      ? works("It stopped at max_tokens.")
      : unsure("The answer was too short to reach max_tokens.");
  },
  mends: mends.FOR_TOKEN_LIMIT,
};

const TOOLS: Check = {
  name: "tools",
  agent: {
    prompt: `Which town is parcel AB12 in? Call ${PARCEL_TOOL.name} to find out, and then answer in one sentence.`,
    tools: [PARCEL_TOOL.name],
    max_turns: 3,
    on_max_turns: "answer",
    max_tokens: 1024,
  },
  reads: ["answer-cut"],
  judge(trial) {
    const results = trial.events.filter((event) => event.event === "tool_result");
    const text = textOf(trial);
    if (
      results.length === 0 &&
      /<\|?tool_call|\[TOOL_CALLS]|<function|"(arguments|parameters)"\s*:/.test(text)
    )
      return fails(
        `It wrote its call as text, so the server needs a parser of tool calls: "${excerpt(text, 60)}"`,
      );
    if (results.length === 0) return fails(`It answered without calling the tool: "${excerpt(text, 60)}"`);
    if (results.every(({ error }) => error))
      return fails(`Its call could not be made. ${results[0]?.error?.message}`);
    return text.toLowerCase().includes(PARCEL_TOWN.toLowerCase())
      ? works("It called the tool, and answered from the result.")
      : unsure("It called the tool and took the result, but its answer does not use it.");
  },
  mends: mends.FOR_TOOLS,
};

const STRUCTURED_OUTPUT: Check = {
  name: "structured-output",
  agent: {
    prompt: 'Rate this review, with a score from 1 to 5: "What a lovely lamp!"',
    output: { mood: "happy|sad", score: "integer" },
    repairs: 0,
    max_tokens: 1024,
  },
  judge: ({ wasSimplified }) =>
    wasSimplified
      ? { grade: "detour", detail: "The server refuses a schema, so Graph asks for it in the prompt alone." }
      : works("Its first answer fitted the schema."),
  mends: mends.FOR_OUTPUT,
};

const THINKING: Check = {
  name: "thinking",
  agent: {
    prompt:
      "What is the smallest number above 100 that leaves 3 when divided by 7, and 4 when divided by 9? Answer with the number alone.",
    thinking: true,
    max_tokens: 2048,
  },
  // Reasoning comes first.
  glance: 64,
  reads: ["answer-cut"],
  skip: (entry) => (factsOf(entry).thinking === "none" ? "This model does not think." : undefined),
  judge(trial) {
    const isShown = piecesOf(trial, "reasoning").join("").trim() !== "";
    const isSealed = trial.events.some(
      (event) => event.event === "model_reply" && event.parts.some(({ type }) => type === "opaque"),
    );
    if (!isShown && !isSealed)
      return (
        strayThoughts(trial) ?? unsure("No reasoning came. The model has none, or the server keeps it back.")
      );
    return (
      strayThoughts(trial) ??
      works(isShown ? "Its reasoning came apart from the answer." : "It reasoned, in a sealed form.")
    );
  },
  mends: mends.FOR_THINKING,
};

/** The limit comes early, since the cap on the others rests on it. */
export const CHECKS: readonly Check[] = [
  REPLY,
  STREAMING,
  USAGE,
  TOKEN_LIMIT,
  TOOLS,
  STRUCTURED_OUTPUT,
  THINKING,
];
