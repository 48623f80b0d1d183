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
import { onTestFinished } from "vitest";

export { random } from "./random.ts";

export const graph = (nodes, rest = {}) => ({ graph: 1, name: "test", ...rest, nodes });

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function latch() {
  let open = (_value?) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** Never settles by itself, and rejects when its work is stopped. */
export const untilAborted = (signal) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

/** Collects events, and can wait for one. As options, it has only `onEvent`. */
export function recorder() {
  const events = [];
  const watchers = [];
  const matches = (event, name, node) => event.event === name && (node === undefined || event.node === node);
  const options = {
    onEvent(event) {
      events.push(event);
      for (const watcher of watchers) watcher(event);
    },
  };
  const queries = {
    events,
    named: (name, node?) => events.filter((event) => matches(event, name, node)),
    of: (node) => events.filter((event) => event.node === node).map(({ event }) => event),
    until: (name, node?) =>
      events.find((event) => matches(event, name, node)) ??
      new Promise((resolve) => watchers.push((event) => matches(event, name, node) && resolve(event))),
  };
  for (const [name, value] of Object.entries(queries)) Object.defineProperty(options, name, { value });
  return options as typeof options & typeof queries;
}

export const calls = (...list) => ({ calls: list });

/**
 * A provider named `test`. Each reply is text, an object for JSON, `calls([name, args], …)`, an error to throw,
 * or a generator of chunks; `replies` is a list whose last repeats, or a function of the request.
 */
export function provider(replies, usage = { inputTokens: 10, outputTokens: 5 }) {
  const requests = [];
  return {
    apiVersion: 1,
    name: "test",
    requests,
    async *stream(request, { signal }) {
      const position = requests.push(structuredClone(request)) - 1;
      const reply = Array.isArray(replies)
        ? replies[Math.min(position, replies.length - 1)]
        : await replies(request, signal, position);
      if (reply instanceof Error) throw reply;
      if (typeof reply === "function") return yield* reply(request, signal);
      for (const [at, [name, args = {}]] of (reply.calls ?? []).entries()) {
        yield { type: "tool_call", id: `c${position}_${at}`, name, args };
      }
      if (!reply.calls)
        yield { type: "text", text: typeof reply === "string" ? reply : JSON.stringify(reply) };
      yield { type: "finish", reason: reply.calls ? "tool_calls" : "stop", usage };
    },
  };
}

export const onTestModel = { defaults: { model: "test/model" } };

export const tool = (name, run, input = { type: "object" }) => ({
  name,
  description: `The ${name} tool.`,
  input,
  run,
});

/** A folder with a space in its name, removed after the test. */
export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "graph test ")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return (name = ".") => join(root, name);
}

export function isAlive(pid: number | string): boolean {
  try {
    process.kill(Number(pid), 0);
    // A process that has ended stays listed until its new parent collects it.
    return !existsSync(`/proc/${pid}/stat`) || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
