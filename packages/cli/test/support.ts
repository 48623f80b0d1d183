import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";

export const BIN = join(import.meta.dirname, "../bin/graph.js");
export const EXAMPLES = join(import.meta.dirname, "../../../examples");

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Stdout, parsed. */
  // biome-ignore lint/suspicious/noExplicitAny: tests check its shape
  readonly json: any;
}

export interface Started {
  child: ChildProcessWithoutNullStreams;
  ended: Promise<Outcome>;
  /** Waits for text on either stream, after what the last call found. */
  says(text: string): Promise<void>;
}

/** Patient enough for several Temporal workers that bundle their workflow at once, on a busy machine. */
export const eventually = <T>(check: () => T): Promise<T> =>
  vi.waitFor(check, { timeout: 50_000, interval: 20 });

/** A temporary working folder, in which the built command runs. Objects are written as JSON. */
export class Folder {
  readonly path = realpathSync(mkdtempSync(join(tmpdir(), "graph-cli-")));
  readonly env: NodeJS.ProcessEnv = { ...process.env, NO_COLOR: "1", TERM: "xterm" };

  constructor(files: Record<string, string | object> = {}) {
    onTestFinished(() => rmSync(this.path, { recursive: true, force: true }));
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  write(name: string, content: string | object): void {
    mkdirSync(dirname(join(this.path, name)), { recursive: true });
    writeFileSync(join(this.path, name), typeof content === "string" ? content : JSON.stringify(content));
  }

  read(name: string): string {
    return readFileSync(join(this.path, name), "utf8");
  }

  has(name: string): boolean {
    return existsSync(join(this.path, name));
  }

  graph(...args: string[]): Promise<Outcome> {
    return this.start(...args).ended;
  }

  start(...args: string[]): Started {
    return this.spawn(process.execPath, [BIN, ...args]);
  }

  /** In the line, `$GRAPH` is the command. */
  shell(line: string): Promise<Outcome> {
    return this.spawn("sh", ["-c", line]).ended;
  }

  spawn(program: string, args: string[]): Started {
    const child = spawn(program, args, { cwd: this.path, env: { ...this.env, GRAPH: BIN } });
    onTestFinished(() => void child.kill("SIGKILL"));
    const printed = { stdout: "", stderr: "" };
    let unread = "";
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        printed[name] += text;
        unread += text;
      });
    }
    const ended = new Promise<Outcome>((resolve) =>
      child.on("close", (code) => {
        const outcome = Object.defineProperty({ code, ...printed }, "json", {
          get: () => JSON.parse(printed.stdout),
        });
        resolve(outcome as Outcome);
      }),
    );
    const says = (text: string) =>
      eventually(() => {
        if (!unread.includes(text)) throw new Error(`Expected "${text}" in:\n${unread}`);
        unread = unread.slice(unread.indexOf(text) + text.length);
      });
    return { child, ended, says };
  }
}

/** A graph that takes no input, unless `rest` says so. */
export function graphOf(nodes: object, rest: object = {}): object {
  return { graph: 1, input: {}, nodes, ...rest };
}

/** The indented commands in what was printed. */
export function commandsIn(text: string): string[] {
  return text.match(/(?<=^ {2})\S*(node|graph) .*/gm) ?? [];
}
