import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import spawnProgram from "cross-spawn";
import { within } from "./within.ts";

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

/** How long a program has to end once its input closes, and then once it is asked to. */
const POLITE_MS = 300;
const GRACE_SECONDS = 2;
const isWindows = process.platform === "win32";

/** Its `read` returns only when this process is gone, which no handler here would see after a SIGKILL. */
const WATCHDOG = `read _; kill -TERM "-$1" && sleep ${GRACE_SECONDS} && kill -KILL "-$1"`;

/** A program with all that it starts, such as the server behind `npx`. None of it outlives this process. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  readonly #closed: Promise<unknown>;
  readonly #watchdog: ChildProcess | undefined;
  #ending: Promise<void> | undefined;

  constructor({ command, args, env, cwd }: Program) {
    const options = { env, cwd, detached: !isWindows, windowsHide: true };
    this.child = spawnProgram(command, args, options) as ChildProcessWithoutNullStreams;
    this.#closed = new Promise((resolve) => this.child.on("close", resolve));
    this.child.on("exit", () => void this.end());
    if (isWindows || this.child.pid === undefined) return;
    this.#watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "graph-watchdog", String(this.child.pid)], {
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    }).on("error", () => {});
  }

  end(): Promise<void> {
    this.#ending ??= this.#end();
    return this.#ending;
  }

  async #end(): Promise<void> {
    const { stdin, stdout, stderr } = this.child;
    // On Windows the tree is found through its root, which must not leave first.
    if (!isWindows) {
      stdin.end();
      await within(POLITE_MS, this.#closed);
    }
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      this.#signal(signal);
      await within(GRACE_SECONDS * 1000, this.#closed);
    }
    this.#watchdog?.kill("SIGKILL");
    // A process that left the group may still hold the pipes open.
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
  }

  #signal(signal: NodeJS.Signals): void {
    const { pid, exitCode } = this.child;
    if (pid === undefined) return;
    try {
      if (!isWindows) process.kill(-pid, signal);
      else if (exitCode === null)
        spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" }).on("error", () => {});
    } catch {
      // All of them have ended already.
    }
  }
}
