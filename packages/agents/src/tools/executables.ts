import { basename, resolve } from "node:path";
import { openShell } from "@graph/plugin-shell";
import { readDescription } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { compileSchema } from "@graph/spec/plan";
import type { Agent } from "../config/agent.ts";
import type { AgentTool } from "./built-in.ts";

const DESCRIBE_SECONDS = 10;
const MOST_HELP_CHARACTERS = 8000;
const MOST_SCHEMA_CHARACTERS = 1_000_000;

type Described = Omit<AgentTool, "run">;

/** `ag-tool-*` programs. Each describes itself once, and one that could not is asked again after a reload. */
export class Executables {
  readonly #described = new Map<string, Promise<Described | undefined>>();
  readonly #broken = new Set<string>();
  readonly #dir: string;
  readonly #log: (line: string) => void;

  constructor(dir: string, log: (line: string) => void) {
    this.#dir = dir;
    this.#log = log;
  }

  async find(
    program: string,
    { tool_timeout_secs, tool_output_limit }: Agent,
  ): Promise<AgentTool | undefined> {
    if (!this.#described.has(program)) this.#described.set(program, this.#describe(program));
    const described = await this.#described.get(program);
    return (
      described && {
        ...described,
        run: (args, { signal }) =>
          this.#execute(
            program,
            { stdin: JSON.stringify(args) },
            tool_timeout_secs,
            tool_output_limit,
            signal,
          ),
      }
    );
  }

  forgetBroken(): void {
    for (const program of this.#broken) this.#described.delete(program);
    this.#broken.clear();
  }

  async #describe(program: string): Promise<Described | undefined> {
    try {
      const printed = await this.#execute(
        program,
        { args: ["--describe"] },
        DESCRIBE_SECONDS,
        MOST_SCHEMA_CHARACTERS,
      );
      const described = readDescription(program, printed);
      compileSchema(described.input);
      const help = await this.#execute(
        program,
        { args: ["--help"] },
        DESCRIBE_SECONDS,
        MOST_HELP_CHARACTERS,
      ).catch(() => "");
      const name = (described.name || basename(program)).replace(/[^\w-]/g, "_").slice(0, 64);
      return { ...described, name, help: help.trim() };
    } catch (error) {
      this.#broken.add(program);
      this.#log(`The tool ${program} is left out. ${messageOf(error)}`);
      return undefined;
    }
  }

  async #execute(
    name: string,
    call: { args?: string[]; stdin?: string },
    timeout: number,
    max_chars: number,
    signal?: AbortSignal,
  ): Promise<string> {
    const program = /[/\\]/.test(name) ? resolve(this.#dir, name) : name;
    // The user installed it, so unlike a program that a model names it has the leader's whole environment.
    const shell = openShell(
      { allow: [program], env: { ...process.env } as Record<string, string>, timeout, max_chars },
      this.#dir,
    );
    const { stdout, stderr, code } = await shell.run({ program, ...call }, signal);
    if (code === 0) return stdout;
    throw new GraphError("command-failed", `${name} exited with code ${code}. ${stderr || stdout}`.trim());
  }
}
