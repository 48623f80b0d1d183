import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { type Leader, type LeaderOptions, loadConfig, startLeader } from "@graph/agents";
import { type AgentStatus, ask, type LeaderStatus } from "@graph/agents/client";
import { expect, onTestFinished, vi } from "vitest";
import { eventually } from "../../cli/test/support.ts";
import type { Wire } from "../../providers/test/strict/protocol.ts";
import {
  type Received,
  type Script,
  type StrictServer,
  strictServer,
} from "../../providers/test/strict/server.ts";

export { isAlive } from "../../runtime/test/support.ts";
export { eventually };

/** A request's messages, as `role: text`. */
export const said = ({ body }: Received): string[] =>
  body.messages.map(({ role, content }) => `${role}: ${content ?? ""}`);
export const latest = ({ body }: Received): string => body.messages.at(-1).content;
export const echo = (request: Received) => ({ text: `re ${latest(request)}` });

/** A model that makes these calls, and then answers with their results. */
export const calling =
  (...toolCalls: { id?: string; name: string; args: object }[]) =>
  ({ body: { messages } }: Received) =>
    messages.at(-1).role === "tool"
      ? { text: JSON.stringify(messages.slice(-toolCalls.length).map(({ content }) => content)) }
      : { toolCalls };

/** A temporary folder with its own socket, PATH and model server. */
/** An agent that is a graph, whose gate blocks what its model drafts. */
export const GUARDED = { model: undefined, graph: "guarded" };
export const GUARDED_FILES = {
  "guarded.graph.yaml": `graph: 1
models: { own: { plugin: ./drafts.mjs, model: any } }
nodes:
  draft: { type: agent, model: own, prompt: "{{ input.task }}", next: guard }
  guard: { type: gate, rules: [{ contains: code, choice: block }], default: pass, next: { pass: sent, block: blocked } }
  sent: { type: output, value: "{{ results.draft }}" }
  blocked: { type: output, value: Blocked. }
`,
  "drafts.mjs": `export default () => ({
  apiVersion: 1,
  name: "drafts",
  async *stream() {
    yield { type: "text", text: "The code is 1234." };
    yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens: 1 } };
  },
});`,
};

export class Home {
  readonly path = realpathSync(mkdtempSync(join(tmpdir(), "graph-agents-")));
  readonly log: string[] = [];
  leader!: Leader;
  server!: StrictServer;

  constructor(files: Record<string, string | object> = {}) {
    vi.stubEnv("XDG_RUNTIME_DIR", this.at("run"));
    vi.stubEnv("AGENTGRAPH_CONFIG", undefined);
    vi.stubEnv("PATH", this.at("bin") + delimiter + process.env.PATH);
    onTestFinished(async () => {
      await this.leader?.close();
      vi.unstubAllEnvs();
      rmSync(this.path, { recursive: true, force: true });
    });
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  at(name: string): string {
    return join(this.path, name);
  }

  /** With `secondsAgo`, the file is as old as that. What is in bin/ is a program. */
  write(name: string, content: string | object, secondsAgo?: number): void {
    mkdirSync(dirname(this.at(name)), { recursive: true });
    const data = typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content);
    writeFileSync(this.at(name), data, { mode: name.startsWith("bin/") ? 0o755 : 0o644 });
    if (secondsAgo !== undefined) utimesSync(this.at(name), new Date(), Date.now() / 1000 - secondsAgo);
  }

  read(name: string): string {
    return readFileSync(this.at(name), "utf8");
  }

  /** Of files, hidden ones too. */
  names(folder: string): string[] {
    const entries = existsSync(this.at(folder)) ? readdirSync(this.at(folder), { withFileTypes: true }) : [];
    return entries.flatMap((entry) => (entry.isFile() ? entry.name : [])).sort();
  }

  texts(folder: string): string[] {
    return this.names(folder).flatMap((name) => (name.startsWith(".") ? [] : this.read(join(folder, name))));
  }

  /** Waits until the folder has this many finished files. */
  outputs(count: number, folder = "a/out"): Promise<string[]> {
    return eventually(() => {
      expect(this.texts(folder), this.log.join("\n")).toHaveLength(count);
      return this.texts(folder);
    });
  }

  /** Each agent has `NAME/in`, `NAME/out` and `NAME/system`, and the model `m`, unless it says otherwise. */
  configure(agents: Record<string, object>, rest: Wire = {}): void {
    const usual = (name: string) => ({
      inputs: [`${name}/in`],
      output: `${name}/out`,
      system: [`${name}/system`],
      model: "m",
      inference_retries: 0,
    });
    this.write("config.yaml", {
      settle_ms: 20,
      ...rest,
      models: {
        m: { provider: { type: "openai", api_base: this.server.url, ...rest.provider } },
        ...rest.models,
      },
      provider: undefined,
      agents: Object.fromEntries(
        Object.entries(agents).map(([name, keys]) => [name, { ...usual(name), ...keys }]),
      ),
    });
  }

  async start(options: LeaderOptions = {}): Promise<void> {
    const log = (line: string) => void this.log.push(line);
    this.leader = await startLeader(await loadConfig(this.at("config.yaml"), this.path), { log, ...options });
  }

  async lead(script: Script, agents: Record<string, object> = { a: {} }, rest: Wire = {}): Promise<this> {
    this.server = await strictServer(script);
    this.configure(agents, rest);
    await this.start();
    return this;
  }

  get chats(): Received[] {
    return this.server.requests.filter(({ path }) => path.endsWith("/completions"));
  }

  ask(command: string | object): Promise<Wire> {
    return ask(this.leader.socket, command);
  }

  async run(message: string | null = "go", agent = "a"): Promise<string> {
    return (await this.ask({ RunAgent: [agent, message, true] })).text;
  }

  /** In AgentGraph's protocol: one value, a half-close, and the reply up to the end. */
  send(command: unknown): Promise<string> {
    const socket = connect({ path: this.leader.socket, allowHalfOpen: true });
    socket.end(Buffer.isBuffer(command) ? command : JSON.stringify(command));
    return text(socket);
  }

  async status(name = "a"): Promise<AgentStatus | undefined> {
    return ((await this.ask("Status")) as LeaderStatus).agents.find((agent) => agent.name === name);
  }

  async becomes(expected: Partial<AgentStatus>, name = "a"): Promise<void> {
    await eventually(async () => expect(await this.status(name)).toMatchObject(expected));
  }

  logs(pattern: RegExp): Promise<string[]> {
    return eventually(() => {
      expect(this.log.join("\n")).toMatch(pattern);
      return pattern.exec(this.log.join("\n")) as string[];
    });
  }
}

export const nodeScript = (source: string): string => `#!${process.execPath}\n${source}\n`;

/** An `ag-tool-*` program, whose work is a shell line. It notes each `--describe` in a file. */
export const toolScript = (name: string, work: string): string => `#!/bin/sh
case "$1" in
  --describe) echo >> described; echo '{"name":"${name}","description":"A test.","parameters":{"type":"object","properties":{"text":{"type":"string"}}}}' ;;
  --help) echo "Use ${name} with care." ;;
  *) ${work} ;;
esac
`;
