import { ProviderError } from "@graph/runtime";
import { explainStartFailure, linesIn, ProcessTree } from "@graph/runtime/internal";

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

/**
 * The lines that a program prints for one request. When the reading ends, for any reason, the program and its children
 * are ended.
 */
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
  let tree: ProcessTree;
  try {
    tree = new ProcessTree(command, args, { env });
  } catch (error) {
    throw notStarted(error);
  }
  const { child } = tree;

  let failure: unknown;
  const stop = (reason?: unknown): void => {
    failure ??= reason;
    void tree.end();
    child.stdout.destroy();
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
  child.stdin.end(`${JSON.stringify(request)}\n`);

  try {
    for await (const line of linesIn(child.stdout)) {
      if (failure) break;
      yield line;
    }
    const { code, signal: killedBy } = await tree.closed;
    const ending = code ?? killedBy;
    if (failure) throw failure;
    const lastWords = quote(stderr).slice(-400);
    if (ending !== 0)
      throw new ProviderError(
        "model-failed",
        `"${command}" ended with ${ending}${lastWords ? `: ${lastWords}` : "."}`,
      );
  } finally {
    stop();
    await tree.end();
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  }
}
