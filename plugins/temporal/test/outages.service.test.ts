import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { Folder } from "../../../packages/cli/test/support.ts";
import {
  calls,
  graph,
  latch,
  onTestModel,
  provider,
  sleep,
  tool,
  untilAborted,
} from "../../../packages/runtime/test/support.ts";
import { openStore as openPostgres, usePostgres } from "../../postgres/test/support.ts";
import { freshPath, openStore as openSqlite } from "../../sqlite/test/folders.ts";
import { eventually, useTemporal } from "./support.ts";

const [postgres, temporal] = [usePostgres(), useTemporal({ isKept: true })];
const heartbeatSeconds = 8;
/** Past the heartbeat, and past the `timeout` of the node that has one. */
const OUTAGE_MS = 11_000;

const STORES = {
  SQLite: () => openSqlite(freshPath()),
  // So that its calls fail during an outage, as they do in one of over a minute.
  PostgreSQL: () => openPostgres(postgres.server.url(), { patienceSeconds: 0.2 }),
};

/** A way to Temporal that can be cut while the server and its timers go on. */
async function network() {
  const sockets = new Set<Socket>();
  let isCut = false;
  const proxy = createServer((socket) => {
    if (isCut) return socket.destroy();
    const server = connect(temporal.server.port, "127.0.0.1");
    for (const each of [socket, server]) sockets.add(each.on("error", () => {}));
    socket
      .on("close", () => server.destroy())
      .pipe(server)
      .on("close", () => socket.destroy())
      .pipe(socket);
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  return {
    address: `127.0.0.1:${proxy.address().port}`,
    stop() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    start() {
      isCut = false;
    },
  };
}

/** Work of each kind that ends at `finish`, and a handler that goes on until `release`. */
function work() {
  const [finished, released, began] = [latch(), latch(), [] as string[]];
  const held =
    (name: string, value: unknown = name, gate = finished) =>
    async () => {
      began.push(name);
      await gate.opened;
      return value;
    };
  const replies = ({ messages }) => {
    if (JSON.stringify(messages).includes("Answer")) return held("model")();
    return messages.length > 1 ? "used" : calls(["look"]);
  };
  const options = {
    providers: [provider(replies)],
    tools: [tool("look", held("look")), tool("pay", held("pay"))],
    handlers: {
      small: held("small"),
      large: held("large", "large ".repeat(10_000)),
      timed: held("timed"),
      steps: async (_, { step }) => `${await step("one", held("step"))}s`,
      long: held("long", "long", released),
    },
  };
  const nodes = {
    ...Object.fromEntries(Object.keys(options.handlers).map((name) => [name, { type: "code" }])),
    timed: { type: "code", timeout: 8, retry: { count: 1 } },
    model: { type: "agent", prompt: "Answer." },
    uses: { type: "agent", prompt: "Look.", tools: "look" },
    pay: { type: "tool", tool: "pay", timeout: 8 },
  };
  const source = graph(nodes, { ...onTestModel, start: Object.keys(nodes), tools: { look: {}, pay: {} } });
  return { source, options, began, finish: finished.open, release: released.open };
}

const ONCE_EACH = ["large", "long", "look", "model", "pay", "small", "step", "timed"];

test.each([
  ["a crash of Temporal", "SQLite"],
  ["a crash of Temporal", "PostgreSQL"],
  ["two cuts of the network", "SQLite"],
  ["two cuts of the network", "PostgreSQL"],
  ["a crash of the store", "PostgreSQL"],
  ["a crash of both", "PostgreSQL"],
])("live workers repeat nothing after %s, on %s", { timeout: 180_000 }, async (outage, storeName) => {
  const way = await network();
  const [down, again = []] = {
    "a crash of Temporal": [[temporal.server]],
    "two cuts of the network": [[way], [way]],
    "a crash of the store": [[postgres.server]],
    "a crash of both": [[postgres.server, temporal.server]],
  }[outage];
  const { source, options, began, finish, release } = work();
  const store = STORES[storeName]();
  const cluster = await temporal.cluster({ ...options, store }, { heartbeatSeconds, address: way.address });
  // A caller is told if the store is down. The run does not depend on it.
  cluster.runtime.run(source, "go", { id: "r" }).catch(() => {});
  await eventually(() => expect(began).toHaveLength(ONCE_EACH.length));
  async function goDown(parts, meanwhile = () => {}) {
    await Promise.all(parts.map((part) => part.stop()));
    meanwhile();
    await sleep(OUTAGE_MS);
    for (const part of parts) await part.start();
  }
  await goDown(down, finish);
  await eventually(async () => expect(Object.keys((await cluster.runtime.get("r")).results)).toHaveLength(7));
  if (again.length > 0) await goDown(again);
  await sleep(2000);
  release();

  const workflow = await cluster.workflowOf("r");
  await workflow.result();
  const { ok, results, usage } = await cluster.runtime.get("r");
  expect([ok, began.sort(), usage.modelCalls]).toEqual([true, ONCE_EACH, 3]);
  expect(results).toMatchObject({
    steps: "steps",
    uses: "used",
    timed: "timed",
    large: "large ".repeat(10_000),
  });
  if (down[0] !== way) return;
  // Temporal did give the work up, twice.
  const { events } = await workflow.fetchHistory();
  expect(events.some((event) => event.activityTaskStartedEventAttributes?.attempt > 2)).toBe(true);
});

test("work that has outlasted an outage is stopped by a cancel, and by the end of its workflow", {
  timeout: 180_000,
}, async () => {
  const way = await network();
  const signals = new Map();
  const a = (_, { run, signal }) => untilAborted(signals.set(run.id, signal).get(run.id));
  const { runtime, workflowOf } = await temporal.cluster(
    { handlers: { a } },
    { heartbeatSeconds, count: 1, address: way.address },
  );
  for (const id of ["cancelled", "terminated"])
    runtime.run(graph({ a: { type: "code" } }), "go", { id }).catch(() => {});
  await eventually(() => expect(signals.size).toBe(2));
  const first = [...signals.values()];
  way.stop();
  await sleep(OUTAGE_MS / 2);
  way.start();
  await sleep(OUTAGE_MS / 2);
  expect(first.map(({ aborted }) => aborted)).toEqual([false, false]);
  await (await workflowOf("terminated")).terminate();
  expect((await runtime.cancel("cancelled")).status).toBe("cancelled");
  await eventually(() => expect(first.map(({ aborted }) => aborted)).toEqual([true, true]));
});

test("a worker that is stopped during an outage still hands over the result that it has", async () => {
  const [way, finished] = [await network(), latch()];
  const a = vi.fn(() => finished.opened.then(() => "done"));
  const options = { count: 1, address: way.address, graceSeconds: 0.5 };
  const { runtime, workers, addWorker } = await temporal.cluster({ handlers: { a } }, options);
  const running = runtime.run(graph({ a: { type: "code" } }), "go");
  await eventually(() => expect(a).toHaveBeenCalled());
  way.stop();
  finished.open();
  const closing = workers[0].close();
  await sleep(2000);
  way.start();
  await closing;
  await addWorker();
  expect([(await running).output, a.mock.calls.length]).toEqual(["done", 1]);
});

test("a handler that blocks for longer than the heartbeat runs once, beside a worker that is free", {
  timeout: 180_000,
}, async () => {
  const project = new Folder({
    "work.mjs": `import { execSync } from "node:child_process";
export const blocks = () => String(execSync("printf x >> effects; sleep ${2 * heartbeatSeconds}; printf done"));`,
    "g.graph.json": graph({ a: { type: "code", run: "./work.mjs#blocks" } }),
  });
  Object.assign(project.env, { GRAPH_STORE: postgres.server.url(), TEMPORAL_TASK_QUEUE: project.path });
  const there = ["--temporal", temporal.server.address];
  await Promise.all(
    [0, 1].map(() =>
      project.start("worker", ...there, "--heartbeat", `${heartbeatSeconds}`).says("Working on"),
    ),
  );
  const { stdout } = await project.graph("run", "g", "-i", "go", ...there);
  expect([stdout, project.read("effects")]).toEqual(["done\n", "x"]);
});
