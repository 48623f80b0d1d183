import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer as createHttp2Server } from "node:http2";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { commandsIn, Folder, graphOf } from "../../../packages/cli/test/support.ts";
import { programOf } from "../../../scripts/lib/servers.js";
import { receiver } from "../../otel/test/receiver.ts";
import { openStore, usePostgres } from "../../postgres/test/support.ts";
import { eventually, useTemporal } from "./support.ts";

const [postgres, temporal] = [usePostgres(), useTemporal({ isKept: true })];
const FILES = {
  "work.mjs": `import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
export const pid = () => process.pid;
export async function slow(_, { signal }) {
  appendFileSync("began", "x");
  while (!existsSync("go")) await sleep(20, undefined, { signal });
  return "slow";
}`,
  "ask.graph.json": graphOf({
    ask: { type: "human", prompt: "Ship?", next: { yes: "ship", no: [] } },
    ship: { type: "code", run: "./work.mjs#pid" },
  }),
  "slow.graph.json": graphOf({
    a: { type: "code", run: "./work.mjs#slow", next: "b" },
    b: { type: "output" },
  }),
};

/** With the store's address in .env, and a task queue of its own. */
function project() {
  const folder = new Folder({ ...FILES, ".env": `GRAPH_STORE=${postgres.server.url()}\r\n` });
  folder.env.TEMPORAL_TASK_QUEUE = folder.path;
  const there = ["--temporal", temporal.server.address];
  async function worker(...more: string[]) {
    const started = folder.start("worker", ...there, ...more);
    await started.says("Working on");
    return started;
  }
  return { folder, there, worker };
}

test("a run pauses on Temporal, is listed, and is answered without naming Temporal again", async () => {
  const { folder, there, worker } = project();
  const { child, ended } = await worker();
  const paused = await folder.graph("run", "ask.graph.json", "--id", "r", ...there);
  expect(paused.code).toBe(3);
  expect((await folder.graph("runs", "list", "--json")).json).toMatchObject([{ id: "r", status: "paused" }]);
  const resumed = await folder.shell(commandsIn(paused.stderr)[0]);
  expect([resumed.code, resumed.stdout]).toEqual([0, `${child.pid}\n`]);
  expect((await folder.graph("runs", "show", "r")).stdout).toContain("ship");
  child.kill("SIGTERM");
  const stopped = await ended;
  expect(stopped.code).toBe(0);
  expect(paused.stderr + stopped.stderr).not.toContain(postgres.server.password.slice(5));
});

test("a worker finds the inline code of a graph in TypeScript", { timeout: 180_000 }, async () => {
  const { folder, there, worker } = project();
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(folder.path, "node_modules"));
  folder.write("package.json", { type: "module" });
  folder.write(
    "inline.graph.ts",
    `import { defineGraph } from "@graph/runtime";
    export default defineGraph({
      input: {},
      state: { sum: { type: "number", default: 1, reduce: (a: number, b: number) => a + b } },
      nodes: {
        ask: { type: "human", prompt: "Ship?", set: { sum: "{{ 2 }}" }, next: { yes: "ship" } },
        ship: { type: "code", run: (_, { state }) => [process.pid, state.sum] },
      },
    });`,
  );
  const { child } = await worker();
  expect((await folder.graph("run", "inline", "--id", "r", ...there)).code).toBe(3);
  expect((await folder.graph("resume", "r", "--answer", "yes")).json).toEqual([child.pid, 3]);
});

test("a server starts runs on Temporal, and one without the flag answers them", async () => {
  const { folder, there, worker } = project();
  const { child } = await worker();
  const urls = await Promise.all(
    [there, []].map(async (flags) => {
      const { child: server } = folder.start("serve", "--no-token", "--port", "0", ...flags);
      return /http:\S+/.exec((await once(server.stderr, "data"))[0])?.[0];
    }),
  );
  const post = async (url, body) => (await fetch(url, { method: "POST", body: JSON.stringify(body) })).json();
  const run = await post(`${urls[0]}api/runs`, { path: "ask.graph.json" });
  expect(run).toMatchObject({ status: "paused", executor: expect.stringContaining("temporal://") });
  expect(await post(`${urls[1]}api/runs/${run.id}/answer`, { answer: "yes" })).toMatchObject({
    output: child.pid,
  });
});

test("a worker sends a run's spans, and its caller sends none", async () => {
  const { folder, there, worker } = project();
  const { env, spans } = await receiver();
  Object.assign(folder.env, env, { OTEL_BSP_SCHEDULE_DELAY: "50" });
  await worker();
  await folder.graph("run", "ask.graph.json", "--id", "r", ...there);
  await folder.graph("resume", "r", "--answer", "yes");
  const names = ["node ask", "invoke_workflow ask", "node ask", "node ship", "invoke_workflow ask"];
  await eventually(() => expect(spans.map(({ name }) => name)).toEqual(names));
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
});

test("commands run in the caller's folder, and a variable that a worker lacks is said to be a worker's", async () => {
  const { folder, there, worker } = project();
  await worker();
  const models = { m: "${ONLY_HERE}" };
  const nodes = {
    a: { type: "command", command: ["cat", "note"], next: "b" },
    b: { type: "agent", model: "m", prompt: "x" },
  };
  const caller = new Folder({
    note: "mine",
    ".env": folder.read(".env"),
    "g.graph.json": graphOf(nodes, { models }),
  });
  Object.assign(caller.env, folder.env, { ONLY_HERE: "a/b" });
  expect((await caller.graph("run", "g", "--json", ...there)).json).toMatchObject({
    results: { a: { stdout: "mine" } },
    error: { code: "missing-env", message: expect.stringContaining("On a worker") },
  });
});

test("a run outlasts its caller, and a worker that is stopped hands its work back", async () => {
  const { folder, there, worker } = project();
  const first = await worker("--grace", "1");
  const caller = folder.start("run", "slow.graph.json", "--id", "r", ...there);
  await eventually(() => folder.read("began"));
  for (const { child } of [caller, first]) child.kill("SIGTERM");
  expect((await first.ended).code).toBe(0);
  await worker();
  await eventually(() => expect(folder.read("began")).toBe("xx"));
  folder.write("go", "");
  expect((await folder.graph("resume", "r")).stdout).toBe("slow\n");
});

test.each(["postgres", "temporal"])(
  "a run waits through a crash of %s",
  { timeout: 120_000 },
  async (name) => {
    const { server } = { postgres, temporal }[name];
    const { folder, there, worker } = project();
    await worker();
    const caller = folder.start("run", "slow.graph.json", ...there);
    await eventually(() => folder.read("began"));
    await server.stop();
    folder.write("go", "");
    if (name === "temporal") await caller.says("The run waits for it");
    await server.start();
    expect(await caller.ended).toMatchObject({ code: 0, stdout: "slow\n" });
  },
);

test("a client certificate and a private authority come from the variables", async () => {
  const { folder, worker } = project();
  const make = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=temporal.test";
  const extensions = ["subjectAltName=DNS:temporal.test", "basicConstraints=CA:FALSE"].flatMap((each) => [
    "-addext",
    each,
  ]);
  execFileSync(programOf("openssl"), [...make.split(" "), ...extensions], {
    cwd: folder.path,
    stdio: "ignore",
  });
  const [key, cert] = [folder.read("key.pem"), folder.read("cert.pem")];
  const proxy = createTlsServer(
    { key, cert, ca: cert, requestCert: true, ALPNProtocols: ["h2"] },
    (socket) => {
      const server = connect(temporal.server.port, "127.0.0.1");
      socket
        .on("error", () => server.destroy())
        .pipe(server)
        .on("error", () => socket.destroy())
        .pipe(socket);
    },
  ).listen(0, "127.0.0.1");
  onTestFinished(() => void proxy.close());
  await once(proxy, "listening");
  const there = ["--temporal", `127.0.0.1:${proxy.address().port}`];
  expect((await folder.graph("run", "ask.graph.json", ...there)).stderr).toContain("needs no TLS");

  Object.assign(folder.env, {
    TEMPORAL_TLS_SERVER_NAME: "temporal.test",
    TEMPORAL_TLS_SERVER_CA_CERT_DATA: cert,
    TEMPORAL_TLS_CLIENT_CERT_PATH: "cert.pem",
    TEMPORAL_TLS_CLIENT_KEY_PATH: "key.pem",
  });
  await worker(...there);
  expect((await folder.graph("run", "ask.graph.json", ...there)).code).toBe(3);
});

test("an API key is sent, and not shown even if the server's refusal quotes it", async () => {
  const server = createHttp2Server().listen(0, "127.0.0.1");
  server.on("stream", (stream, { authorization }) => {
    const refusal = {
      "content-type": "application/grpc",
      "grpc-status": "16",
      "grpc-message": `No ${authorization}`,
    };
    stream.respond(refusal, { endStream: true });
  });
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { folder } = project();
  Object.assign(folder.env, { TEMPORAL_API_KEY: "hunter2", TEMPORAL_TLS: "false" });
  for (const command of [["worker"], ["run", "ask.graph.json"]]) {
    const { code, stderr } = await folder.graph(
      ...command,
      "--temporal",
      `127.0.0.1:${server.address().port}`,
    );
    expect([code, stderr]).toEqual([1, expect.stringMatching(/temporal-denied.*No Bearer \[API key\]/s)]);
  }
});

test("a namespace that is missing, and a store in memory, are refused", async () => {
  const { folder, there } = project();
  const refusal = async (...more: string[]) =>
    (await folder.graph("run", "ask.graph.json", ...there, ...more)).stderr;
  expect(await refusal("--temporal-namespace", "none")).toContain('Create the namespace "none"');
  expect(await refusal("--store", "memory")).toContain("must share the store");
  folder.env.TEMPORAL_ADDRESS = temporal.server.address;
  const worker = await folder.graph("worker", "--store", "memory", "--task-queue", "q", "--json");
  expect(worker.json.error.message).toContain("must share the store");
});

test("a server's ticks run on a worker, and a second --idempotent call gives the first one's result", async () => {
  const { folder, there, worker } = project();
  const nodes = { pid: { type: "code", run: "./work.mjs#pid" } };
  folder.write("timed.graph.json", graphOf(nodes, { triggers: [{ cron: "* * * * * *" }] }));
  const { child } = await worker();
  const store = openStore(folder.read(".env").trim().replace("GRAPH_STORE=", ""));
  await folder.start("serve", "--port", "0", ...there).says("timed.graph.json runs at");
  const { id } = await eventually(async () => {
    const [run] = await store.list({ status: "ok" });
    expect(run?.executor).toBeDefined();
    return run;
  });
  const again = await folder.graph("run", "timed", "--id", id, "--idempotent", "--json");
  expect([again.code, again.json.output]).toEqual([0, child.pid]);
});
