import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { GraphError } from "@graph/spec/plan";
import type { Command, CommandResult } from "./host.ts";
import { explainStartFailure } from "./node-start-failure.ts";

const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
/** How long a program has to end by itself once it is asked to. */
const GRACE_MS = 2000;
const isWindows = process.platform === "win32";

/** Each command leads a process group of its own, which is how its children are reached too. */
function signalTree({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  if (pid === undefined) return;
  try {
    if (isWindows)
      spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" }).on("error", () => {});
    else process.kill(-pid, signal);
  } catch {
    // All of them have ended already.
  }
}

/** A group of its own gets no Ctrl-C from the terminal, so it must be ended if this process exits first. */
const running = new Set<ChildProcess>();
function killAll(): void {
  for (const child of running) signalTree(child, "SIGKILL");
}

export function runCommand(command: Command, signal: AbortSignal): Promise<CommandResult> {
  const { argv, stdin, cwd, env, maxOutputBytes, onOutput } = command;
  const [program = "", ...args] = argv;
  const argumentsAdvice = "Give each argument as an item of its own.";
  const notStarted = (error: unknown): GraphError =>
    new GraphError("command-failed", explainStartFailure(error, { program, cwd, env, argumentsAdvice }));
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let child: ChildProcessWithoutNullStreams;
    try {
      child = spawn(program, args, { cwd, env, detached: !isWindows, windowsHide: true });
    } catch (error) {
      // Node throws some failures to start, and emits the others.
      throw notStarted(error);
    }
    if (running.size === 0) process.once("exit", killAll);
    running.add(child);

    let failure: unknown;
    let grace: NodeJS.Timeout | undefined;
    const stop = (reason?: unknown): void => {
      failure ??= reason;
      if (grace) return;
      signalTree(child, "SIGTERM");
      grace = setTimeout(() => {
        signalTree(child, "SIGKILL");
        // A process that left the group may still hold the pipes open.
        child.stdout.destroy();
        child.stderr.destroy();
      }, GRACE_MS);
    };
    const onAbort = (): void => stop(signal.reason);
    signal.addEventListener("abort", onAbort);

    const tooMuch = (): void =>
      stop(
        new GraphError(
          "too-large",
          `"${program}" printed more than ${maxOutputBytes === undefined ? "16 MB" : `${maxOutputBytes} bytes`}. Have it write to a file, or print less.`,
        ),
      );
    const listen = (name: "stdout" | "stderr"): (() => string) => {
      if (!onOutput) return collect(child[name], tooMuch, maxOutputBytes);
      child[name].on("data", (bytes: Buffer) => onOutput(name, bytes));
      return () => "";
    };
    const [stdout, stderr] = [listen("stdout"), listen("stderr")];
    // A program need not read its input.
    child.stdin.on("error", () => {}).end(stdin);

    child.on("error", (error) => {
      failure ??= notStarted(error);
    });
    child.on("exit", () => stop());
    child.on("close", (code, killedBy) => {
      clearTimeout(grace);
      signalTree(child, "SIGKILL");
      signal.removeEventListener("abort", onAbort);
      running.delete(child);
      if (running.size === 0) process.off("exit", killAll);
      if (failure) reject(failure);
      else
        resolve({
          stdout: stdout(),
          stderr: stderr(),
          code: code ?? 128 + constants.signals[killedBy ?? "SIGKILL"],
        });
    });
  });
}

function collect(stream: Readable, onOverflow: () => void, most = MAX_OUTPUT_BYTES): () => string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > most) onOverflow();
    else chunks.push(chunk);
  });
  return () => new TextDecoder().decode(Buffer.concat(chunks)).replace(/\r?\n$/, "");
}
