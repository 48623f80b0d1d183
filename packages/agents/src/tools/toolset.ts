import { didYouMean, GraphError } from "@graph/spec/errors";
import { toText } from "@graph/spec/json";
import { clip } from "../context/fit.ts";
import {
  type AgentTool,
  type BuiltInContext,
  executeCommand,
  listDirectory,
  loadIntoContext,
  readFile,
  type ToolFactory,
} from "./built-in.ts";
import type { Executables } from "./executables.ts";
import { BUILT_IN, identityOf } from "./names.ts";
import { listSkills, loadSkill } from "./skills.ts";
import { spawnNewAgent } from "./spawn.ts";

const FACTORIES: Record<string, ToolFactory> = {
  execute_command: executeCommand,
  read_file: readFile,
  list_directory: listDirectory,
  list_skills: listSkills,
  load_skill: loadSkill,
  load_into_context: loadIntoContext,
  spawn_new_agent: spawnNewAgent,
};

export type Toolset = Map<string, AgentTool & { asksFirst: boolean }>;

/** An agent's tools, by the names that its model sees. Of two with one name, the first is kept. */
export async function toolsetOf(given: BuiltInContext, executables: Executables): Promise<Toolset> {
  const { agent } = given;
  const { approve_tools: approved = false, tool_output_limit: limit } = agent;
  const guarded: string[] = [];
  // A spawned agent may have fewer tools, and its `approve_tools` may name only those.
  const spawn: BuiltInContext["spawn"] = (name, config) =>
    given.spawn(name, {
      ...config,
      ...(Array.isArray(approved) && {
        approve_tools: config.tools.filter((tool) => guarded.includes(tool)),
      }),
    });
  const found = await Promise.all(
    agent.tools.map((program): AgentTool | Promise<AgentTool | undefined> => {
      const name = BUILT_IN.get(program);
      if (name === undefined) return executables.find(program, agent);
      const tool = (FACTORIES[name] as ToolFactory)({ ...given, spawn });
      const capped = (text: string): string => (text.length > limit * 1.1 ? clip(text, limit) : text);
      return {
        ...tool,
        name,
        run: async (args, context) => capped(toText((await tool.run(args, context)) as string)),
      };
    }),
  );
  const toolset: Toolset = new Map();
  for (const [at, tool] of found.entries()) {
    const program = agent.tools[at] as string;
    const names = [identityOf(program), tool?.name];
    const asksFirst =
      typeof approved === "boolean" ? approved : approved.some((each) => names.includes(identityOf(each)));
    if (asksFirst) guarded.push(program);
    if (tool && !toolset.has(tool.name)) toolset.set(tool.name, { ...tool, asksFirst });
  }
  // If a program could not describe itself, its name is unknown and the list cannot be checked.
  if (Array.isArray(approved) && found.every(Boolean))
    checkApproved(approved, [...agent.tools, ...toolset.keys()]);
  return toolset;
}

/** A misspelt name would let the tool that was meant run unasked. */
function checkApproved(approved: readonly string[], names: readonly string[]): void {
  const known = [...names, ...BUILT_IN.keys(), ...BUILT_IN.values()];
  const stray = approved.find((name) => !known.includes(name));
  if (stray === undefined) return;
  throw new GraphError(
    "invalid-config",
    `"approve_tools" names "${stray}", which is not one of this agent's tools.${didYouMean(stray, new Set(names))}`,
  );
}

export function guidanceOf(toolset: Toolset): string {
  const parts = [...toolset.values()]
    .filter(({ help }) => help)
    .map(({ name, help }) => `## ${name}\n${help}`);
  return parts.length > 0 ? ["# Your tools", ...parts].join("\n\n") : "";
}
