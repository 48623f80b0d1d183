import { type AgentNode, type Choice, type CompiledNode, turnsOf } from "@graph/spec/plan";
import type { Work } from "../jobs/job.ts";
import { answerReader } from "../models/answer.ts";
import { converse } from "../models/conversation.ts";
import { Handoffs } from "../models/handoff.ts";
import { preparePrompting } from "../models/prompting.ts";
import type { NodeType } from "./node-type.ts";

export function describeChoices(choices: readonly Choice[]): string {
  const lines = choices.map(({ name, description }) => `- ${name}${description ? `: ${description}` : ""}`);
  return `Set "choice" to one of:\n${lines.join("\n")}`;
}

export const agent: NodeType<AgentNode> = {
  prepare,
  behaviour: ({ output, history, handoff }) => ({
    runs: "calls",
    mocks: "replies",
    repliesAreJson: !!output && !history,
    ...(handoff && { placeholder: (path) => ({ choice: handoff.default, text: `(${path})` }) }),
  }),
};

function prepare(node: AgentNode, { graph }: CompiledNode): Work {
  const { tools, choices, handoff } = node;
  const maxTurns = turnsOf(node, graph.plan.models);
  const onMaxTurns = tools.length === 0 && maxTurns === 1 ? "answer" : node.onMaxTurns;
  // The schema lists the choices, and has no place for what each means.
  const guidance =
    !handoff && choices?.some(({ description }) => description) ? describeChoices(choices) : "";
  const prompting = preparePrompting(node, guidance);
  const output = node.output && answerReader(node.output);
  const handoffs = handoff && new Handoffs(node);

  return async (job) => {
    const turns = { left: maxTurns, most: maxTurns };
    const { conclude, ...asking } = prompting(job);
    const concluded = await converse(job, {
      ...asking,
      tools,
      handoffs,
      output,
      turns,
      onMaxTurns,
      keepsCutText: node.keepsCutText,
    });
    conclude(concluded);
    if (!handoff) return concluded.value;
    return Object.freeze({ choice: concluded.handedTo ?? handoff.default, text: concluded.text });
  };
}
