import { isList, isObject, type JsonSchema } from "@graph/spec/json";
import { toolTurnsOf } from "../plan/parts.ts";
import { PLANNER, revision } from "../wording.ts";
import { jsonIn, textOf } from "./answers.ts";
import type { Goal, SlotImplementations } from "./slot-types.ts";

const KEPT_MESSAGES = 20;

const texts: JsonSchema = { type: "array", items: { type: "string" } };
const GOAL: JsonSchema = {
  type: "object",
  properties: {
    intent: { type: "string", minLength: 1, description: "What the user wants, understandable by itself." },
    requirements: texts,
    constraints: texts,
    suggested_sources: texts,
    output_spec: { type: "string", description: "The form that the answer should have." },
  },
  required: ["intent"],
};

export function bannerOf(goal: Goal): string {
  const list = (title: string, items: readonly string[] = []): string | false =>
    items.length > 0 && [`${title}:`, ...items].join("\n- ");
  const lines = [
    `Goal: ${goal.intent}`,
    goal.request && `In the user's words: ${goal.request}`,
    list("Requirements", goal.requirements),
    list("Constraints", goal.constraints),
    list("Sources to try", goal.suggested_sources),
    goal.output_spec && `Form of the answer: ${goal.output_spec}`,
  ];
  return lines.filter(Boolean).join("\n");
}

export const wholeGoal = (banner: string): { description: string; success_criteria: string } => ({
  description: banner,
  success_criteria: "goal satisfied",
});

const resolveGoal: SlotImplementations["goal_resolver"] = async ({ message, history }, context) => {
  const system =
    "Do not answer the user's last message. Restate it as a goal, in JSON, using the conversation to settle what it refers to. List only requirements and constraints that the user gave.";
  const { value } = await context.converse({ system, history, prompt: message, output: GOAL });
  return value.intent === message.trim() ? value : { ...value, request: message.trim() };
};

const plan: SlotImplementations["planner"] = async ({ banner, feedback }, context) => {
  const { text } = await context.converse({
    system: PLANNER,
    prompt: feedback ? `${banner}\n\n${revision(feedback)}` : banner,
  });
  const listed = jsonIn(text, "[]");
  const tasks = (isList(listed) ? listed : [null]).map((item) => {
    const task = isObject(item) ? item : { description: item };
    return {
      id: typeof task.id === "number" ? String(task.id) : textOf(task.id),
      description: textOf(task.description),
      success_criteria: textOf(task.success_criteria),
      ...(Number.isInteger(task.budget) && (task.budget as number) >= 0 && { budget: task.budget as number }),
    };
  });
  return tasks.every(({ description }) => description) ? tasks : [wholeGoal(banner)];
};

const execute: SlotImplementations["executor"] = async ({ task, system, conversation }, context) => {
  const { most, warnAfter } = toolTurnsOf(task.budget);
  const last = conversation.at(-1);
  const { text, messages } = await context.converse({
    system,
    history:
      last?.role === "user" && last.content === task.description ? conversation.slice(0, -1) : conversation,
    prompt: task.description,
    turns: most + 1,
    reminders: {
      [warnAfter]: `You have ${most - warnAfter} rounds of tool calls left. Start working towards your answer.`,
      [most]: "No tool calls are left. Answer now, from what you have.",
    },
  });
  return { text, messages };
};

export const BUILT_IN: { [Slot in keyof SlotImplementations]: Record<string, SlotImplementations[Slot]> } = {
  goal_resolver: { default: resolveGoal, passthrough: ({ message }) => ({ intent: message.trim() }) },
  planner: { default: plan, trivial: ({ banner }) => [wholeGoal(banner)] },
  executor: { default: execute, echo: ({ task }) => `ECHO[${task.id}]: ${task.description}` },
  evaluator: {
    default: ({ task, result }) =>
      task.success_criteria && result.toLowerCase().includes(task.success_criteria.toLowerCase())
        ? "complete"
        : "continue",
    always_complete: () => "complete",
  },
  memory: {
    default: (messages) => messages,
    trimmed(messages) {
      const kept = messages.slice(-KEPT_MESSAGES);
      // Providers refuse a tool's result without its call.
      return kept.slice(
        Math.max(
          0,
          kept.findIndex(({ role }) => role !== "tool"),
        ),
      );
    },
  },
};
