import { toText } from "@graph/spec/plan";
import { clip } from "../context/fit.ts";
import {
  type Bench,
  type Equipped,
  executeCommand,
  listDirectory,
  loadIntoContext,
  type Maker,
  readFile,
} from "./built-in.ts";
import type { Executables } from "./executables.ts";
import { BUILT_IN, identityOf } from "./names.ts";
import { listSkills, loadSkill } from "./skills.ts";
import { spawnNewAgent } from "./spawn.ts";

const MAKERS: Record<string, Maker> = {
  execute_command: executeCommand,
  read_file: readFile,
  list_directory: listDirectory,
  list_skills: listSkills,
  load_skill: loadSkill,
  load_into_context: loadIntoContext,
  spawn_new_agent: spawnNewAgent,
};

export type Kit = Map<string, Equipped & { needsApproval: boolean }>;

/** An agent's tools, by the names that its model sees. Of two with one name, the first is kept. */
export async function kitOf(bench: Bench, executables: Executables): Promise<Kit> {
  const { agent } = bench;
  const { approve_tools: approved = false, tool_output_limit: limit } = agent;
  const found = await Promise.all(
    agent.tools.map((program): Equipped | Promise<Equipped | undefined> => {
      const name = BUILT_IN.get(program);
      if (name === undefined) return executables.find(program, agent);
      const tool = (MAKERS[name] as Maker)(bench);
      const capped = (text: string): string => (text.length > limit * 1.1 ? clip(text, limit) : text);
      return {
        ...tool,
        name,
        run: async (args, context) => capped(toText((await tool.run(args, context)) as string)),
      };
    }),
  );
  const kit: Kit = new Map();
  for (const [at, tool] of found.entries()) {
    if (!tool || kit.has(tool.name)) continue;
    const names = [identityOf(agent.tools[at] as string), tool.name];
    const needsApproval =
      typeof approved === "boolean" ? approved : approved.some((each) => names.includes(identityOf(each)));
    kit.set(tool.name, { ...tool, needsApproval });
  }
  return kit;
}

export function guidanceOf(kit: Kit): string {
  const parts = [...kit.values()].filter(({ help }) => help).map(({ name, help }) => `## ${name}\n${help}`);
  return parts.length > 0 ? ["# Your tools", ...parts].join("\n\n") : "";
}
