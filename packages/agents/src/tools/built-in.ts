import { basename, join } from "node:path";
import { openShell } from "@graph/plugin-shell";
import type { JsonSchema, Tool } from "@graph/runtime";
import { GraphError, messageOf } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import type { AllowedFolders } from "./allowed-folders.ts";

/** What the built-in tools work with. */
export interface BuiltInContext {
  agent: Agent;
  dir: string;
  allowed: AllowedFolders;
  /** Keeps a text for the conversation's next turn. */
  load(scope: string, key: string, text: string): void;
  spawn(name: string, config: { tools: string[]; [key: string]: unknown }): Promise<void>;
}

export interface AgentTool extends Tool {
  /** How to use the tool, for the system prompt. */
  help: string;
}

export type ToolFactory = (given: BuiltInContext) => Omit<AgentTool, "name">;

export const text: JsonSchema = { type: "string" };
export const texts: JsonSchema = { type: "array", items: text };
export const inputOf = (properties: Record<string, JsonSchema>, ...required: string[]): JsonSchema => ({
  type: "object",
  properties,
  required,
});
const FILES = inputOf({ files: { ...texts, maxItems: 50 } }, "files");

export const executeCommand: ToolFactory = ({ agent, dir }) => {
  const { allow_commands: listed = [], allow_shell: shell } = agent;
  const allow = shell ? true : listed || [];
  const isClosed = allow !== true && allow.length === 0;
  const allowed = allow === true ? "any program" : allow.map((each) => [each].flat().join(" ")).join(", ");
  const help = shell
    ? 'Without "args", "command" is a shell line.'
    : `"command" is a program, and "args" are its arguments. No shell reads them. Allowed: ${allowed || "nothing"}.`;
  return {
    description: "Runs a program, and gives what it printed.",
    input: inputOf({ command: { ...text, minLength: 1 }, args: texts }, "command"),
    help,
    async run({ command, args = [] }: { command: string; args?: string[] }, { signal }) {
      if (isClosed)
        throw new GraphError("not-allowed", 'This agent may run no program: its "allow_commands" is empty.');
      const call =
        shell && args.length === 0
          ? { program: shell === true ? "sh" : shell, args: ["-c", command] }
          : { program: command, args };
      const settings = { allow, timeout: agent.tool_timeout_secs, max_chars: agent.tool_output_limit };
      const { stdout, stderr, code } = await openShell(settings, dir).run(call, signal);
      return `Stdout: ${stdout}\nStderr: ${stderr}${code === 0 ? "" : `\nExit code: ${code}`}`;
    },
  };
};

export const readFile: ToolFactory = ({ allowed }) => ({
  description: "Reads text files and PDFs.",
  input: FILES,
  help: allowed.advice,
  async run({ files }: { files: string[] }) {
    const read = files.map((file) => allowed.read(file).catch((error) => `Error: ${messageOf(error)}`));
    return (await Promise.all(read)).map((content, at) => `--- ${files[at]} ---\n${content}`).join("\n");
  },
});

export const listDirectory: ToolFactory = ({ allowed }) => ({
  description: "Lists a folder.",
  input: inputOf({ path: text }, "path"),
  help: allowed.advice,
  async run({ path: given }: { path: string }, { signal }) {
    const { files, path } = await allowed.open(given);
    const { entries, truncated } = await files.list({ path }, signal);
    const lines = entries.map(({ path: found, type, bytes }) => {
      const name = allowed.nameOf(join(path, basename(found)));
      return type === "folder"
        ? `[dir] ${name}`
        : `[${type}] ${name}${bytes === undefined ? "" : ` (${bytes} bytes)`}`;
    });
    return [...lines, ...(truncated ? ["[There are more.]"] : [])].join("\n") || "The folder is empty.";
  },
});

export const loadIntoContext: ToolFactory = ({ allowed, load }) => ({
  description: "Puts files in your context for the next turn only.",
  input: FILES,
  help: `To see a file in this turn, read it instead. ${allowed.advice}`,
  async run({ files }: { files: string[] }, { input, key }) {
    const contents = await Promise.all(files.map((file) => allowed.read(file)));
    load(input.scope, key, contents.map((content, at) => `--- ${files[at]} ---\n${content}`).join("\n"));
    return `Loaded for the next turn: ${files.join(", ")}.`;
  },
});
