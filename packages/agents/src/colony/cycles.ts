import type { Agent } from "../config/agent.ts";

/** The folders that wake an agent, and those that it writes. */
export interface Flow {
  name: string;
  inputs: readonly string[];
  writes: readonly string[];
}

export const flowOf = ({ name, inputs, output, tool_output, stream_output }: Agent): Flow => ({
  name,
  inputs,
  writes: [output[0], tool_output, stream_output].flatMap((folder) => folder || []),
});

/** Whether the agent's output can come back to it as input, through any chain of these agents. */
export function isOnCycle(agent: Agent, flows: readonly Flow[]): boolean {
  const followers = ({ writes }: Flow): Flow[] =>
    flows.filter(({ inputs }) => writes.some((folder) => inputs.includes(folder)));
  const reached = new Set(followers(flowOf(agent)));
  for (const each of reached) for (const next of followers(each)) reached.add(next);
  return [...reached].some(({ name }) => name === agent.name);
}
