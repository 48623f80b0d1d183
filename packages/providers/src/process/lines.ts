import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { explainStartFailure, ProviderError } from "@graph/runtime";

export interface Program {
  command: string;
  args: readonly string[];
  env: Readonly<Record<string, string | undefined>>;
  timeoutSeconds: number;
}

/** Far above any answer: it only stops a program that never ends its line. */
const MOST_OUTPUT_BYTES = 64_000_000;
const KEPT_STDERR_CHARACTERS = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const isWindows = process.platform === "win32";

/** A program leads a process group of its own, which gets no Ctrl-C, so it must be ended if this process exits first. */
const killers = new Set<() => void>();
function killAll(): void {
  for (const kill of killers) kill();
}

function killTree(pid: number | undefined): void {
  if (pid === undefined) return;
  try {
    if (isWindows)
      spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" }).on("error", () => {});
    else process.kill(-pid, "SIGKILL");
  } catch {
    // All of them have ended already.
  }
}

/** The lines that a program prints for one request. However the reading ends, it and all that it started end too. */
export async function* linesOf(
  { command, args, env, timeoutSeconds }: Program,
  request: object,
  signal: AbortSignal,
  quote: (text: string) => string,
): AsyncGenerator<string> {
  signal.throwIfAborted();
  const notStarted = (error: unknown): ProviderError =>
    new ProviderError("request-not-sent", explainStartFailure(error, { program: command, env }), {
      unbilled: true,
    });
  let child: ChildProcessWithoutNullStreams;
  try {
    child = spawn(command, args, { env, detached: !isWindows, windowsHide: true });
  } catch (error) {
    throw notStarted(error);
  }
  const lines = createInterface({ input: child.stdout, crlfDelay: Infinity });
  const kill = (): void => killTree(child.pid);
  if (killers.size === 0) process.once("exit", killAll);
  killers.add(kill);

  let failure: unknown;
  const stop = (reason?: unknown): void => {
    failure ??= reason;
    kill();
    lines.close();
    // A process that left the group may still hold the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const onAbort = (): void => stop(signal.reason);
  signal.addEventListener("abort", onAbort);
  const timer = setTimeout(
    () =>
      stop(
        new ProviderError(
          "timeout",
          `"${command}" did not finish within ${timeoutSeconds} s. Raise its timeout.`,
        ),
      ),
    Math.min(timeoutSeconds * 1000, LONGEST_TIMER_MS),
  );

  let [bytes, stderr] = [0, ""];
  child.stdout.on("data", ({ length }: Buffer) => {
    bytes += length;
    if (bytes > MOST_OUTPUT_BYTES)
      stop(new ProviderError("too-large", `"${command}" printed more than 64 MB.`));
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-KEPT_STDERR_CHARACTERS);
  });
  child.on("error", (error) => stop(notStarted(error)));
  child.on("exit", kill);
  const closed = new Promise<number | string | null>((resolve) =>
    child.on("close", (code, killedBy) => resolve(code ?? killedBy)),
  );
  // A program need not read its input.
  child.stdin.on("error", () => {}).end(`${JSON.stringify(request)}\n`);

  try {
    for await (const line of lines) {
      if (failure) break;
      yield line;
    }
    const ending = await closed;
    if (failure) throw failure;
    const lastWords = quote(stderr).slice(-400);
    if (ending !== 0)
      throw new ProviderError(
        "model-failed",
        `"${command}" ended with ${ending}${lastWords ? `: ${lastWords}` : "."}`,
      );
  } finally {
    stop();
    await closed;
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
    killers.delete(kill);
    if (killers.size === 0) process.off("exit", killAll);
  }
}
