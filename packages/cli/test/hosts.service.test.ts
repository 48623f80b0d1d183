import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { sql } from "../../../plugins/postgres/test/support.ts";
import { startPostgres } from "../../../scripts/lib/servers.js";
import { BIN, Folder, type Started } from "./support.ts";

// It needs root and iproute2. Each interface and route is in a namespace that the test has made, and goes with it.

const FILES = 200;
/** Set it to 90 to outlast the store's leases, timeouts and patience too. */
const CUT_SECONDS = Number(process.env.CUT_SECONDS ?? 0);
const PATIENCE = { timeout: 200_000, interval: 50 };

const ip = (line: string) => void execFileSync("ip", line.split(" "));

function addNamespace(): string {
  const name = `graph-${randomBytes(6).toString("hex")}`;
  ip(`netns add ${name}`);
  onTestFinished(() => ip(`netns delete ${name}`));
  ip(`-n ${name} link set lo up`);
  return name;
}

const PROJECT = {
  "config.yaml": `settle_ms: 20
agents:
  clerk: { host: back, inputs: [questions], output: answers, graph: answer.graph.yaml }
  filer: { host: front, inputs: [answers], output: filed, graph: file.graph.yaml }
  boss: { host: back, inputs: [requests], output: decisions, graph: decide.graph.yaml }
`,
  "answer.graph.yaml": `graph: 1
models: { own: { plugin: ./model.mjs, model: any } }
nodes:
  answer: { type: agent, model: own, prompt: "{{ input.task }}" }
`,
  "file.graph.yaml": 'graph: 1\nnodes:\n  file: { type: output, value: "filed {{ input.task }}" }\n',
  "decide.graph.yaml": `graph: 1
nodes:
  ask: { type: human, prompt: "{{ input.task }}", next: { allow: allowed, deny: denied } }
  allowed: { type: output, value: allowed }
  denied: { type: output, value: denied }
`,
  // It stays in its call for as long as a file "hold-QUESTION" is there.
  "model.mjs": `import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
export default () => ({
  apiVersion: 1,
  name: "own",
  async *stream({ messages }) {
    const [question] = /q\\d+/.exec(JSON.stringify(messages));
    appendFileSync("calls", question + "\\n");
    while (existsSync("hold-" + question)) await sleep(10);
    yield { type: "text", text: "re " + question };
    yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens: 1 } };
  },
});`,
};

/** A folder and a network namespace, whose only link goes to the database's. */
class Machine extends Folder {
  readonly #network = addNamespace();
  readonly #hub: string;
  readonly #subnet: string;
  leader!: Started;
  log = "";

  constructor(host: string, number: number, hub: string) {
    super(PROJECT);
    [this.#hub, this.#subnet] = [hub, `10.77.${number}`];
    ip(`-n ${hub} link add ${host} type veth peer name eth0 netns ${this.#network}`);
    ip(`-n ${hub} address add ${this.#subnet}.1/24 dev ${host}`);
    ip(`-n ${hub} link set ${host} up`);
    ip(`-n ${this.#network} address add ${this.#subnet}.2/24 dev eth0`);
    ip(`-n ${this.#network} link set eth0 up`);
    Object.assign(this.env, {
      GRAPH_HOST: host,
      XDG_RUNTIME_DIR: join(this.path, "run"),
      AGENTGRAPH_CONFIG: undefined,
    });
  }

  override start(...args: string[]): Started {
    return this.spawn("ip", ["netns", "exec", this.#network, process.execPath, BIN, ...args]);
  }

  async lead(database: string): Promise<void> {
    const store = database.replace("127.0.0.1", `${this.#subnet}.1`);
    this.leader = this.start("agents", "leader", "--foreground", "--store", store);
    this.leader.child.stderr.on("data", (text) => (this.log += text));
    await this.leader.says("Leading");
  }

  async kill(): Promise<void> {
    this.leader.child.kill("SIGKILL");
    await this.leader.ended;
  }

  /** No packet comes back, and no socket is told. What is on its way still arrives, so a write may be done unheard. */
  cut(): void {
    ip(`-n ${this.#hub} route add blackhole ${this.#subnet}.2/32`);
  }

  mend(): void {
    ip(`-n ${this.#hub} route delete blackhole ${this.#subnet}.2/32`);
  }

  names(folder: string): string[] {
    return readdirSync(join(this.path, folder)).sort();
  }

  texts(folder: string): string[] {
    return this.names(folder).flatMap((name) => (name.startsWith(".") ? [] : this.read(join(folder, name))));
  }
}

test("two leaders with no shared folder answer each file once, through a cut link and a kill", async () => {
  const hub = addNamespace();
  const server = await startPostgres({ fsync: "off" }, hub);
  onTestFinished(() => server.remove());
  const [front, back] = [new Machine("front", 1, hub), new Machine("back", 2, hub)];
  const until = (check: () => unknown) =>
    vi.waitFor(check, PATIENCE).catch((error) => {
      const logs = [front, back].map(({ log }) => log.replace(/.*Answered in run.*\n/g, ""));
      throw new Error(logs.join("\n"), { cause: error });
    });
  const questions = Array.from({ length: FILES }, (_, at) => `q${at}`);
  const drop = (from: number, to: number) => {
    // Every tenth is too large for one record.
    for (let at = from; at < to; at++)
      front.write(`questions/${at}.txt`, `q${at}${at % 10 ? "" : " ".repeat(600_000)}`);
  };
  const isAsked = (question: string) => until(() => expect(back.read("calls")).toContain(`${question}\n`));
  const release = (question: string) => rmSync(join(back.path, `hold-${question}`));
  await Promise.all([front.lead(server.database), back.lead(server.database)]);

  // The link is cut in the middle of a turn, with files on their way in both directions.
  back.write("hold-q30", "");
  drop(0, 60);
  await isAsked("q30");
  drop(60, 120);
  await until(() => expect(back.texts("questions").length).toBeGreaterThan(60));
  back.cut();
  release("q30");
  const statuses = await Promise.all([front, back].map((machine) => machine.graph("agents", "status")));
  expect(statuses[0].stdout).toMatch(/clerk +back +unreachable/);
  expect(statuses[1].stdout).toMatch(/clerk +back +(working|failed)[\s\S]*filer +front +unreachable/);
  expect(back.texts("answers")).toHaveLength(30);
  await sleep(CUT_SECONDS * 1000);
  back.write("hold-q100", "");
  back.mend();

  // One is killed in the middle of a turn, and the other while it sends.
  await isAsked("q100");
  drop(120, FILES);
  await until(() => expect(back.texts("questions").length).toBeGreaterThan(120));
  await Promise.all([front.kill(), back.kill()]);
  release("q100");
  await Promise.all([front.lead(server.database), back.lead(server.database)]);
  await until(() => expect(front.texts("filed").length).toBeGreaterThanOrEqual(FILES));

  front.write("requests/raise.txt", "A raise?");
  await until(async () =>
    expect((await front.graph("agents", "status")).stdout).toMatch(
      /boss waits:\n +A raise\?\n +graph agents answer /,
    ),
  );
  expect(await front.graph("agents", "answer", "boss", "deny")).toMatchObject({ code: 0 });
  await until(() => expect(back.texts("decisions")).toEqual(["denied"]));

  const local = `postgres://graph:${encodeURIComponent(server.password)}@localhost/postgres?host=${server.folder}&port=${server.port}&schema=graph`;
  const carried = "SELECT kind FROM $.records WHERE value IS NOT NULL AND kind NOT LIKE '% hosts'";
  await until(async () => expect(await sql(local, carried)).toEqual([]));
  expect((await front.graph("agents", "shutdown", "--all")).stdout).toBe(
    "The leader of front has shut down.\nThe leader of back has shut down.\n",
  );
  expect((await Promise.all([front.leader.ended, back.leader.ended])).map(({ code }) => code)).toEqual([
    0, 0,
  ]);

  expect(back.texts("answers")).toEqual(questions.map((question) => `re ${question}`));
  expect(front.texts("filed")).toEqual(questions.map((question) => `filed re ${question}`));
  for (const folder of ["questions", "answers"]) {
    expect(back.names(folder)).toEqual(front.names(folder));
    expect(back.texts(folder).join() === front.texts(folder).join()).toBe(true);
  }
  expect(await sql(local, "SELECT count(*)::int AS runs FROM $.runs")).toEqual([{ runs: 2 * FILES + 1 }]);
  // Only a call that was in flight is made again.
  const calls = back.read("calls").trim().split("\n");
  expect(calls.filter((call, at) => calls.indexOf(call) !== at && call !== "q30")).toEqual(["q100"]);
  expect(front.has("calls")).toBe(false);
}, 600_000);
