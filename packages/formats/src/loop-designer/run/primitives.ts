import { describeValue, GraphError } from "@graph/spec/errors";
import { type JsonObject, toText } from "@graph/spec/json";
import { shorten } from "../record/shorten.ts";
import { ACT_TASK, CRITIC, RESEARCH_TASK, ROUTER, revision } from "../wording.ts";
import { fromUser } from "./agent.ts";
import { askFor, textOf } from "./answers.ts";
import type { Task } from "./slot-types.ts";
import type { Work } from "./walk.ts";

export const prompt: Work = ({ own: { text } }, agent) => {
  if (typeof text !== "string" || text.trim() === "")
    throw new GraphError("invalid-config", "prompt node requires config: {'text': '<prompt>'}");
  agent.say([fromUser(text)]);
  return { context: text };
};

export const research: Work = async ({ id, own, cost }, agent) => {
  const context = agent.read("context");
  const asked = toText(own.task) || `${RESEARCH_TASK}\n\n${agent.banner}`;
  const description = context ? `${asked}\n\nPrior context:\n${context}` : asked;
  const reply = (await agent.execute({ id, description, success_criteria: "", budget: cost })).trim();
  return { context: reply, result: reply };
};

export const plan: Work = async (_, agent) => ({ plan: await agent.plan() });

export const act: Work = async ({ id, own, cost }, agent) => {
  const tasks: Omit<Task, "budget">[] = agent.read("plan") ?? [
    {
      id,
      description: toText(own.task) || `${ACT_TASK}\n\n${agent.banner}\n\nContext:\n${agent.read("context")}`,
      success_criteria: toText(own.success_criteria),
    },
  ];
  let result = "";
  for (const task of tasks) result = await agent.execute({ ...task, budget: cost });
  return { result };
};

export const critic: Work = async (_, agent) => {
  const answer = await askFor(agent.context, CRITIC, [agent.banner, `Result:\n${agent.read("result")}`], {
    decision: { type: "string", enum: ["pass", "fail"] },
    feedback: { type: "string" },
  });
  const decision = textOf(answer.decision).toLowerCase();
  if (decision !== "pass" && decision !== "fail")
    throw new GraphError(
      "invalid-output",
      `the critic's decision must be "pass" or "fail", not ${describeValue(answer.decision)}`,
    );
  const pass = decision === "pass";
  return { verdict: { pass, reason: textOf(answer.feedback) }, pass };
};

export const gate: Work = (_, agent) => ({ pass: agent.read("verdict").pass });

export const merge: Work = ({ sources, own }, agent) => {
  const items = sources.flatMap((source) => {
    const outputs = agent.context.results[source];
    const texts: (string | null)[] = [outputs?.result ?? outputs?.merged ?? []].flat();
    return texts.flatMap((text) => (text === null ? [] : { source, text }));
  });
  // Providers refuse an empty message.
  const spoken = items.filter(({ text }) => text.trim() !== "");
  agent.say(
    spoken.map(({ source, text }) => ({
      role: "assistant",
      content: own.labeled ? `[${source}] ${text}` : text,
    })),
  );
  const merged = items.map(({ text }) => text);
  const joined = merged.join("\n\n");
  return { merged, result: joined, context: joined };
};

export const route: Work = async ({ own, cost }, agent) => {
  const { options, pinned, fallback } = own as { options: JsonObject; pinned?: string; fallback?: string };
  const given: string | null = agent.read("context") ?? agent.read("result");
  const payload = given ?? agent.banner;
  const take = (choice: string, reason: string): object => ({
    choice,
    reason,
    context: payload,
    result: payload,
  });

  if (pinned) return take(pinned, `manual decision: pinned branch '${pinned}'`);
  if (cost === 0) {
    if (fallback) return take(fallback, `no budget for a model call: fallback branch '${fallback}'`);
    throw new GraphError(
      "invalid-config",
      "a route with a budget of 0 cannot ask the model, and needs a 'fallback'",
    );
  }

  const listed = Object.entries(options).map(([name, description]) => `- ${name}: ${description}`);
  const sections = [
    agent.banner,
    given && `Context:\n${shorten(given)}`,
    agent.feedback && revision(agent.feedback),
    `Options:\n${listed.join("\n")}`,
  ];
  const answer = await askFor(agent.context, ROUTER, sections, {
    choice: { type: "string", enum: Object.keys(options) },
    reason: { type: "string" },
  });
  const [choice, reason] = [textOf(answer.choice), textOf(answer.reason)];
  if (!Object.hasOwn(options, choice)) {
    const problem = `the model chose ${describeValue(answer.choice)}, which is not an option`;
    if (fallback) return take(fallback, `${problem}: fallback branch '${fallback}'`);
    throw new GraphError("invalid-output", `${problem}, and the route has no 'fallback'`);
  }
  if (reason === "")
    throw new GraphError("invalid-output", `the model gave no reason for choosing '${choice}'`);
  return take(choice, reason);
};
