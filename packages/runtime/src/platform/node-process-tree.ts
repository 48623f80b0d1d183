import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import { isWindows, spawn } from "./node-spawn.ts";

export interface ProcessTreeOptions {
  cwd?: string;
  env?: Readonly<Record<string, string | undefined>>;
  /** The command is a line for the system's shell. */
  shell?: boolean;
}

export interface ProcessEnding {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** How long a program has to end once it is asked to. */
const GRACE_SECONDS = 2;

/** Its `read` returns only when this process is gone, which no handler here would see after a SIGKILL. */
const WATCHDOG = `read _; kill -TERM "-$1" && sleep ${GRACE_SECONDS} && kill -KILL "-$1"`;

/** A program with all that it starts, such as the server behind `npx`. None of it outlives the program or this process. */
export class ProcessTree {
  static readonly #running = new Set<ProcessTree>();
  static readonly #killAll = (): void => {
    for (const tree of ProcessTree.#running) tree.#signal("SIGKILL");
  };

  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves once the program has ended and its output is read, also if it never started. */
  readonly closed: Promise<ProcessEnding>;
  readonly #watchdog: ChildProcess | undefined;
  #ending: Promise<void> | undefined;

  /** As with `spawn`, some failures to start are thrown, and the others are `error` events of `child`. */
  constructor(command: string, args: readonly string[], options: ProcessTreeOptions = {}) {
    const { cwd, env, shell } = options;
    // It leads a process group of its own, which is how its children are reached too.
    const child = spawn(command, args, { cwd, env, shell, detached: !isWindows, windowsHide: true });
    child.on("error", () => {});
    // Node gives no pipes when it is out of file descriptors.
    if (!child.stdin) throw new Error('too many files are open. Lower "concurrency", or raise "ulimit -n"');
    this.child = child as ChildProcessWithoutNullStreams;
    this.closed = new Promise((resolve) => child.on("close", (code, signal) => resolve({ code, signal })));
    // A program need not read its input.
    this.child.stdin.on("error", () => {});
    if (child.pid === undefined) return;

    child.on("exit", () => void this.end());
    if (ProcessTree.#running.size === 0) process.once("exit", ProcessTree.#killAll);
    ProcessTree.#running.add(this);
    if (isWindows) return;
    this.#watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "graph-watchdog", String(child.pid)], {
      stdio: ["pipe", "ignore", "ignore"],
      env: { PATH: process.env.PATH },
      detached: true,
    }).on("error", () => {});
  }

  /** SIGTERM, then SIGKILL. With `politeMs`, the program first has that long to notice that its input is closed. */
  end(politeMs = 0): Promise<void> {
    this.#ending ??= this.#end(politeMs);
    return this.#ending;
  }

  async #end(politeMs: number): Promise<void> {
    const { stdin, stdout, stderr } = this.child;
    // On Windows the tree is found through its root, which must not leave first.
    if (politeMs > 0 && !isWindows) {
      stdin.end();
      await this.#closedWithin(politeMs);
    }
    this.#signal("SIGTERM");
    await this.#closedWithin(GRACE_SECONDS * 1000);
    this.#signal("SIGKILL");
    this.#watchdog?.kill("SIGKILL");
    ProcessTree.#running.delete(this);
    if (ProcessTree.#running.size === 0) process.off("exit", ProcessTree.#killAll);
    // A process that left the group may still hold the pipes open.
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
    await this.closed;
  }

  #closedWithin(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      void this.closed.then(() => resolve(clearTimeout(timer)));
    });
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
