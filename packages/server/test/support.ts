import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Provider } from "@graph/runtime";
import { type GraphServer, graphServer, type ServerOptions } from "@graph/server";
import { onTestFinished, vi } from "vitest";

// biome-ignore lint/suspicious/noExplicitAny: tests check its shape
export type Loose = any;
export type Files = Record<string, string | object>;

export const eventually = <T>(check: () => T): Promise<T> =>
  vi.waitFor(check, { timeout: 20_000, interval: 10 });

export const graphOf = (nodes: object, rest: object = {}): object => ({
  graph: 1,
  input: {},
  nodes,
  ...rest,
});

export function write(dir: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** `../name` is beside it, and is removed with it. */
export function folder(files: Files = {}): string {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "graph-server-")));
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }));
  const dir = join(parent, "served graphs");
  mkdirSync(dir);
  write(dir, files);
  return dir;
}

export interface Served {
  dir: string;
  server: GraphServer;
  warnings: string[];
  /** `line` is like `GET api/runs`. A string is sent as it is. */
  send(
    line: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<{ status: number; body: Loose; headers: Headers }>;
  /** The body of a request that must succeed. */
  ok(line: string, body?: unknown): Promise<Loose>;
  events(path: string, headers?: Record<string, string>): Promise<AsyncGenerator<Loose>>;
}

export async function serve(files: Files | string, options: ServerOptions = {}): Promise<Served> {
  const dir = typeof files === "string" ? files : folder(files);
  const warnings: string[] = [];
  const server = await graphServer({ dir, onWarning: (message) => warnings.push(message), ...options });
  onTestFinished(() => server.close());
  const request = (line: string, body?: unknown, headers?: Record<string, string>): Promise<Response> => {
    const [method, path] = line.split(" ");
    const sent = typeof body === "string" || body === undefined ? body : JSON.stringify(body);
    return server.fetch(new Request(`http://localhost:8000/${path}`, { method, body: sent, headers }));
  };
  const send: Served["send"] = async (...args) => {
    const response = await request(...args);
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  };
  const ok: Served["ok"] = async (...args) => {
    const { status, body } = await send(...args);
    if (status >= 300) throw new Error(`${args[0]} gave ${status}: ${body.detail}`);
    return body;
  };
  return {
    dir,
    server,
    warnings,
    send,
    ok,
    events: async (path, headers) => messagesIn(await request(`GET ${path}`, undefined, headers)),
  };
}

/** Each message's data, with its id as `position`. */
export async function* messagesIn({ body }: Response): AsyncGenerator<Loose> {
  let rest = "";
  for await (const text of (body as ReadableStream).pipeThrough(new TextDecoderStream())) {
    const blocks = (rest + text).split("\n\n");
    rest = blocks.pop() as string;
    for (const block of blocks) {
      const [, id, data] = /^(?:id: (\d+)\n)?data: (.*)$/s.exec(block) ?? [];
      if (data) yield { ...JSON.parse(data), position: id && Number(id) };
    }
  }
}

/** Reads up to and with the first event of this name, or to the end, and leaves the stream open. */
export async function until(events: AsyncGenerator<Loose>, name?: string): Promise<Loose[]> {
  const read: Loose[] = [];
  for (let step = await events.next(); !step.done; step = await events.next()) {
    read.push(step.value);
    if (step.value.event === name) break;
  }
  return read;
}

/** The model `test/any`. It says "<" and its prompt, stops until `release` is called, and says ">". */
export function heldModel(): { providers: Provider[]; prompts: Loose[]; release(): void } {
  let release = (): void => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const prompts: Loose[] = [];
  const provider: Provider = {
    apiVersion: 1,
    name: "test",
    async *stream({ messages }, { signal }) {
      prompts.push(messages);
      yield { type: "text", text: "<" };
      yield { type: "text", text: String((messages.at(-1) as Loose).content) };
      await Promise.race([released, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
      yield { type: "text", text: ">" };
      yield { type: "finish", reason: "stop", usage: { inputTokens: 7, outputTokens: 3 } };
    },
  };
  return { providers: [provider], prompts, release };
}

export const ECHO = graphOf(
  {
    say: { type: "agent", model: "test/any", prompt: "{{ input.text }}", next: "done" },
    done: { type: "output" },
  },
  { input: { text: "string" } },
);

export const APPROVAL = graphOf({
  ask: { type: "human", prompt: "Ship it?", next: { yes: "shipped", no: "kept" } },
  shipped: { type: "output", value: "shipped" },
  kept: { type: "output", value: "kept" },
});
