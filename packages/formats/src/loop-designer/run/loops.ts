import { DEFAULT_TASK_BUDGET } from "../primitives.ts";
import type { Agent } from "./agent.ts";
import type { Task } from "./slot-types.ts";
import { wholeGoal } from "./slots.ts";

export function answer(_: unknown, agent: Agent): string {
  const { context } = agent;
  const merged: readonly (string | null)[] = agent.read("merged") ?? [];
  const text: string = agent.read("result") ?? merged.filter((item) => item !== null).join("\n\n");
  const { message, conversation } = context.input;
  // A client that sends the conversation keeps it too.
  if (message !== undefined && conversation === undefined && context.run.thread !== null) {
    const turn = [
      { role: "user", content: message },
      { role: "agent", content: text },
    ];
    context.update({ history: turn });
  }
  return text;
}

export async function direct(_: unknown, agent: Agent): Promise<object> {
  const task = { id: "direct", ...wholeGoal(agent.banner), budget: DEFAULT_TASK_BUDGET };
  const result = await agent.execute(task);
  await agent.evaluate(task, result);
  return { result };
}

export async function replan(_: unknown, agent: Agent): Promise<object> {
  const plan = await agent.plan();
  agent.context.update({ progress: { replans: agent.context.visit - 1, tasks: 0 } });
  return { plan };
}

/** One task of the plan per visit. */
export async function execute({ maxReplans }: { maxReplans: number }, agent: Agent): Promise<object> {
  const { context } = agent;
  const { replans, tasks } = context.state.progress;
  const plan: readonly Task[] = agent.read("plan");
  const task = plan[tasks] as Task;
  const result = await agent.execute(task);
  const evaluation = await agent.evaluate(task, result);

  const canGoOn = evaluation === "replan" ? replans < maxReplans : tasks + 1 < plan.length;
  context.route([canGoOn ? evaluation : "complete"]);
  context.update({ progress: { tasks: tasks + 1 } });
  if (evaluation === "replan")
    context.update({ feedback: `The plan did not work out at this task: ${task.description}` });
  return { result };
}
