import { GraphError } from "@graph/spec/errors";
import { getMember, type Json } from "@graph/spec/json";
import {
  compileCondition,
  compileLoadedPattern,
  compileText,
  type GateNode,
  gateAnswerSchema,
  type Rule,
  type Scope,
} from "@graph/spec/plan";
import type { Job, Work } from "../jobs/job.ts";
import { answerReader } from "../models/answer.ts";
import { converse } from "../models/conversation.ts";
import { preparePrompting } from "../models/prompting.ts";
import { describeChoices } from "./agent.ts";
import type { NodeType } from "./node-type.ts";

/** The model was reached, and what it said is no choice. */
const UNUSABLE = new Set(["invalid-output", "answer-cut", "model-refused", "max-turns"]);
export const FALLBACK_REASON = "The model's answer was unusable.";

const decision = (choice: string, reason: string): Json => Object.freeze({ choice, reason });
/** Through upper case, so that ß equals ss; and composed, so that é equals é however it was typed. */
const fold = (text: string): string => text.toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize();

export const gate: NodeType<GateNode> = {
  prepare,
  behaviour: ({ prompt }) => ({
    runs: prompt === undefined ? "expressions" : "calls",
    mocks: "replies",
    repliesAreJson: true,
  }),
};

function prepare(node: GateNode): Work {
  const rules = node.rules.map(prepareRule);
  const source = compileText(node.source);
  const pinned = node.pinned === undefined ? undefined : decision(node.pinned, "The choice is pinned.");
  const otherwise = node.default === undefined ? undefined : decision(node.default, "No rule held.");
  const ask = node.prompt === undefined ? undefined : prepareQuestion(node);

  return (job) => {
    if (pinned) return pinned;
    let text: string | undefined;
    const sourceText = (): string => {
      text ??= source(job.visit);
      return text;
    };
    const decided = rules.find(({ holds }) => holds(job.visit, sourceText))?.decision ?? otherwise;
    if (decided) return decided;
    if (ask) return ask(job);
    throw new GraphError(
      "no-choice",
      'No rule held. Give the gate a "default", or a "prompt" to ask a model.',
    );
  };
}

type Test = (scope: Scope, source: () => string) => boolean;

function prepareRule(rule: Rule): { holds: Test; decision: Json } {
  const [holds, reason] = testOf(rule);
  return { holds, decision: decision(rule.choice, reason) };
}

function testOf(rule: Rule): [holds: Test, reason: string] {
  if ("if" in rule) return [compileCondition(rule.if), rule.if];
  if ("matches" in rule) {
    const matches = compileLoadedPattern(rule.matches, true);
    return [(_, source) => matches(source()), `The source matches ${rule.matches}`];
  }
  if ("equals" in rule) {
    const expected = fold(rule.equals.trim());
    return [
      (_, source) => fold(source().trim()) === expected,
      `The source equals ${JSON.stringify(rule.equals)}.`,
    ];
  }
  if ("notEmpty" in rule) {
    return [
      (_, source) => (source().trim() !== "") === rule.notEmpty,
      `The source is ${rule.notEmpty ? "not " : ""}empty.`,
    ];
  }
  const needles = rule.contains.map(fold);
  const contains: Test = (_, source) => {
    const text = fold(source());
    return needles.some((needle) => text.includes(needle));
  };
  return [contains, `The source contains ${rule.contains.map((word) => JSON.stringify(word)).join(" or ")}.`];
}

function prepareQuestion(node: GateNode): (job: Job) => Promise<Json> {
  const { choices = [], fallback } = node;
  const prompting = preparePrompting(
    node,
    `${describeChoices(choices)}\nSet "reason" to one sentence that says why.`,
  );
  const schema = gateAnswerSchema(choices);
  const output = answerReader(schema, {
    type: "object",
    properties: schema.properties,
    required: ["choice"],
  });

  return async (job) => {
    try {
      const { conclude, ...asking } = prompting(job);
      const concluded = await converse(job, {
        ...asking,
        tools: [],
        output,
        turns: { left: 1, most: 1 },
        onMaxTurns: "answer",
      });
      conclude(concluded);
      const { value } = concluded;
      return decision(
        getMember(value, "choice") as string,
        (getMember(value, "reason") as string | null) ?? "",
      );
    } catch (error) {
      if (fallback === undefined || !GraphError.is(error) || !UNUSABLE.has(error.code)) throw error;
      return decision(fallback, `${FALLBACK_REASON} ${error.message}`);
    }
  };
}
