import { constants } from "node:os";
import type { Readable } from "node:stream";
import { GraphError } from "@graph/spec/errors";
import { ProcessTree } from "./node-process-tree.ts";
import { explainStartFailure } from "./node-start-failure.ts";
import type { Command, CommandResult } from "./platform.ts";

const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;

export async function runCommand(command: Command, signal: AbortSignal): Promise<CommandResult> {
  const { argv, stdin, cwd, env, maxOutputBytes, onOutput } = command;
  const [program = "", ...args] = argv;
  const argumentsAdvice = "Give each argument as an item of its own.";
  const notStarted = (error: unknown): GraphError =>
    new GraphError("command-failed", explainStartFailure(error, { program, cwd, env, argumentsAdvice }));
  signal.throwIfAborted();
  let tree: ProcessTree;
  try {
    tree = new ProcessTree(program, args, { cwd, env });
  } catch (error) {
    throw notStarted(error);
  }
  const { child } = tree;

  let failure: unknown;
  const stop = (reason: unknown): void => {
    failure ??= reason;
    void tree.end();
  };
  const onAbort = (): void => stop(signal.reason);
  signal.addEventListener("abort", onAbort);
  child.on("error", (error) => stop(notStarted(error)));

  const most = maxOutputBytes === undefined ? "16 MB" : `${maxOutputBytes} bytes`;
  const tooMuch = (): void =>
    stop(
      new GraphError(
        "too-large",
        `"${program}" printed more than ${most}. Have it write to a file, or print less.`,
      ),
    );
  const listen = (name: "stdout" | "stderr"): (() => string) => {
    if (!onOutput) return collect(child[name], tooMuch, maxOutputBytes);
    child[name].on("data", (bytes: Buffer) => onOutput(name, bytes));
    return () => "";
  };
  const [stdout, stderr] = [listen("stdout"), listen("stderr")];
  child.stdin.end(stdin);

  const { code, signal: killedBy } = await tree.closed;
  await tree.end();
  signal.removeEventListener("abort", onAbort);
  if (failure) throw failure;
  return { stdout: stdout(), stderr: stderr(), code: code ?? 128 + constants.signals[killedBy ?? "SIGKILL"] };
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
