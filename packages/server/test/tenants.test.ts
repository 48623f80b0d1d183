import { createHmac } from "node:crypto";
import { createRuntime, type Lease, memoryStore, type Store } from "@graph/runtime";
import { type ServerOptions, tenantTokens } from "@graph/server";
import { openaiServer } from "@graph/server/openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { calls, provider, tool } from "../../runtime/test/support.ts";
import { graphOf, heldModel, type Loose, serve, until, write } from "./support.ts";

const ASK = { type: "human", prompt: "Ship it?", next: { yes: "done", no: [] } };
const DONE = { type: "output", value: "shipped" };
const NOTE = { input: { note: "string" } };
const SAY = { type: "agent", model: "test/any", system: "SOURCE", prompt: "SOURCE {{ input.message }}" };
const FILES = {
  "order.graph.json": graphOf({ ask: ASK, done: { type: "receive", signal: "paid" } }, NOTE),
  "refund.graph.json": graphOf({ ask: { ...ASK, prompt: "STAFF", public: false }, done: DONE }, NOTE),
  "chat.graph.json": graphOf(
    { say: { ...SAY, history: "messages" } },
    {
      input: { message: "string" },
      state: { messages: { type: "array", reduce: "messages", scope: "thread" } },
    },
  ),
};

const said = (chat: string, text: string) => ({
  id: chat,
  messages: [{ id: "m1", role: "user", parts: [{ type: "text", text }] }],
});
const completion = (content: string, metadata = {}) => ({
  model: "chat",
  messages: [{ role: "user", content }],
  metadata,
});

async function service(files = {}, options: ServerOptions = {}, store: Store = memoryStore()) {
  const runtime = { providers: [provider(["Fine."])], ...options.runtime, store };
  const served = await serve({ ...FILES, ...files }, { token: "operator", ...options, runtime });
  const as = (token: string) => {
    const headers = { authorization: `Bearer ${token}` };
    const send = (line: string, body?: unknown, more = {}) =>
      served.send(line, body, { ...headers, ...more });
    const ok = async (line: string, body?: unknown): Promise<Loose> => {
      const answer = await send(line, body);
      expect(answer.status, `${line}: ${answer.body.detail}`).toBeLessThan(300);
      return answer.body;
    };
    const start = (graph: string, rest = {}) => ok("POST api/runs", { graph, input: "x", ...rest });
    return { token, send, ok, start, events: (path: string) => served.events(path, headers) };
  };
  const tokens = tenantTokens(store);
  const tenant = async (namespace: string, staff = false) =>
    as((await tokens.create({ namespace, staff })).token);
  const [acme, bolt] = [await tenant("acme"), await tenant("bolt")];
  return { ...served, store, tokens, as, tenant, acme, bolt, operator: as("operator") };
}

type Service = Awaited<ReturnType<typeof service>>;
type Case = (service: Service & { run: string }, line: string) => Promise<void>;

const refused: Case = async ({ acme, run }, line) => {
  const sent = line.replace("{id}", run).replace("{path}", "order.graph.json");
  expect((await acme.send(sent, line.startsWith("GET") ? undefined : {})).status).toBe(403);
};

const shared =
  (path = "chat"): Case =>
  async ({ acme, bolt }, line) => {
    const sent = line.replace("{path}", path);
    expect(await bolt.ok(sent)).toEqual(await acme.ok(sent));
  };

/** Another tenant gets the same answer before and after the run is gone, and its owner can use both of its ids. */
const ofRun =
  (body?: object, fill = (line: string) => line): Case =>
  async ({ acme, bolt, store, run }, route) => {
    const at = (id: string) => fill(route).replace("{id}", id);
    const tries = async () =>
      Promise.all(
        [run, "order-1"].map((id) => bolt.send(at(id), body).then(({ status, body }) => ({ status, body }))),
      );
    const [before, seen] = [[await store.get(run), await store.inbox(run)], await tries()];
    expect(seen.map(({ status }) => status)).toEqual([404, 404]);
    expect([await store.get(run), await store.inbox(run)]).toEqual(before);
    await acme.ok(at("order-1"), body);
    await acme.ok(at((await acme.start("order", { id: "order-2" })).id), body);
    await store.erase({ namespace: "acme" });
    expect(await tries()).toEqual(seen);
  };

/** Another tenant changes nothing of the owner's, reads nothing of it, and may not name its namespace. */
const ofNamespace =
  (target: { path?: string; body?: object; shows?: string } = {}): Case =>
  async ({ acme, bolt, store }, route) => {
    const { path = "", body, shows } = target;
    const line = route.replace("{id}", "t").replace("{path}", path);
    const stored = async () => [await store.list({ namespace: "acme" }), await store.thread("acme", "t")];
    const before = await stored();
    const other = await bolt.send(line, body);
    expect(other.status).not.toBe(403);
    expect(other.status).toBeLessThan(500);
    expect(JSON.stringify(other.body)).not.toMatch(/acme|PRIVATE|order-1/);
    expect((await bolt.send(`${line}?namespace=bolt&namespace=acme`, body)).status).toBe(403);
    expect((await bolt.send(line, body, { "X-Namespace": "acme" })).status).toBe(403);
    if (body) expect((await bolt.send(line, { ...body, namespace: "acme" })).status).toBe(403);
    expect(await stored()).toEqual(before);
    const own = JSON.stringify(await acme.ok(line, body));
    if (shows) expect(own).toContain(shows);
    expect(await store.list({ namespace: "default" })).toEqual([]);
  };

const CASES: Record<string, Case> = {
  "GET health": shared(),
  "GET openapi.json": shared(),
  "GET api/offer": shared(),
  "GET api/offer/{path}": shared(),
  "GET v1/models": shared(),
  "GET v1/models/{path}": shared(),
  "POST api/runs": ofNamespace({ body: { graph: "order", input: "x" }, shows: '"namespace":"acme"' }),
  "GET api/runs": ofNamespace({ shows: "order-1" }),
  "GET api/waits": ofNamespace({ shows: "order-1" }),
  "GET api/runs/{id}": ofRun(),
  "GET api/runs/{id}/questions": ofRun(),
  "GET api/runs/{id}/journal": ofRun(),
  "GET api/runs/{id}/events": ofRun(),
  "POST api/runs/{id}/answer": ofRun({ answer: "yes" }),
  "POST api/runs/{id}/resume": ofRun({}),
  "POST api/runs/{id}/cancel": ofRun(),
  "POST api/runs/{id}/fork": ofRun({ from: "ask" }),
  "POST api/runs/{id}/signals/{name}": ofRun({ namespace: "data" }, (line) => line.replace("{name}", "paid")),
  "POST api/media": async ({ acme, bolt, operator, run }, line) => {
    expect((await bolt.send(`${line}?namespace=acme`, "bytes")).status).toBe(403);
    expect((await bolt.send(`${line}?run=${run}`, "bytes")).status).toBe(404);
    const { id } = await bolt.ok(line, "bytes");
    const reads = [acme, bolt, operator].map(async ({ send }) => (await send(`GET api/media/${id}`)).status);
    expect(await Promise.all(reads)).toEqual([404, 200, 404]);
  },
  "GET api/media/{id}": async ({ acme, bolt, operator, run }, line) => {
    const at = line.replace("{id}", (await acme.ok("POST api/media", "PRIVATE")).id);
    for (const query of ["", "?run=order-1"]) expect(await acme.ok(at + query)).toBe("PRIVATE");
    expect(await operator.ok(`${at}?run=${run}`)).toBe("PRIVATE");
    const tries = () =>
      Promise.all(
        ["", `?run=${run}`, "?namespace=acme"].map((query) =>
          bolt.send(at + query).then(({ status, body }) => [status, body]),
        ),
      );
    const seen = await tries();
    expect(seen.map(([status]) => status)).toEqual([404, 404, 403]);
    await acme.ok("POST api/erase", { namespace: "acme" });
    expect((await acme.send(at)).status).toBe(404);
    expect(await tries()).toEqual(seen);
  },
  "GET api/budget": async ({ acme, bolt, store }, line) => {
    await createRuntime({ store }).budgets.set("acme", { maxCost: 50 });
    expect(await acme.ok(line)).toMatchObject({ namespace: "acme", maxCost: 50, left: 50 });
    expect(await bolt.ok(line)).toEqual({ namespace: "bolt" });
    expect((await bolt.send(`${line}?namespace=acme`)).status).toBe(403);
  },
  "GET api/usage": async (served, line) => {
    const { acme, bolt, store, run } = served;
    const lease = (await store.acquire(run)) as Lease;
    const usage = [
      {
        day: "2030-01-01",
        model: "PRIVATE",
        calls: 1,
        unpricedCalls: 0,
        inputTokens: 1,
        outputTokens: 1,
        cost: 7,
      },
    ];
    await store.append(lease, (await store.events(run)).length, [], { usage });
    await store.release(lease);
    const total = async ({ ok }: typeof acme) =>
      (await ok(`${line}?by=namespace,model&until=2030-01-01`)).total.cost;
    expect([await total(acme), await total(bolt)]).toEqual([7, 0]);
    await ofNamespace()(served, line);
  },
  "POST api/erase": async ({ acme, bolt }, line) => {
    expect((await bolt.send(line, { namespace: "acme" })).status).toBe(403);
    for (const body of [
      undefined,
      {},
      { namespace: "" },
      ...["", null].map((thread) => ({ namespace: "acme", thread })),
    ])
      expect((await acme.send(line, body)).status, JSON.stringify(body)).toBeGreaterThanOrEqual(400);
    expect((await acme.send(`${line}?thread=t`, { namespace: "acme" })).status).toBe(422);
    expect(await bolt.ok(line, { namespace: "bolt" })).toMatchObject({ runs: 0 });
    expect(await acme.ok(line, { namespace: "acme" })).toMatchObject({ runs: 2 });
    await acme.start("order", { id: "order-1" });
  },
  "POST hooks/{id}": async ({ acme, bolt, dir, store }, line) => {
    vi.stubEnv("HOOK_SECRET", "secret");
    onTestFinished(() => void vi.unstubAllEnvs());
    const triggers = [{ webhook: "in", secret_env: "HOOK_SECRET", namespace: "acme" }];
    write(dir, { "hooked.graph.json": graphOf({ done: { type: "output", value: 1 } }, { triggers }) });
    const replica = await serve(dir, { runtime: { store } });
    const send = (headers: Record<string, string>) => replica.send(line.replace("{id}", "in"), {}, headers);
    expect((await send({ authorization: `Bearer ${acme.token}` })).status).toBe(401);
    const { body } = await send({
      "x-github-delivery": "1",
      "x-hub-signature-256": `sha256=${createHmac("sha256", "secret").update("{}").digest("hex")}`,
      "x-namespace": "bolt",
    });
    expect((await acme.ok(`GET api/runs/${body.id}`)).namespace).toBe("acme");
    expect((await bolt.send(`GET api/runs/${body.id}`)).status).toBe(404);
  },
  "GET api/threads": ofNamespace({ shows: "PRIVATE" }),
  "GET api/threads/{id}": ofNamespace({ shows: "PRIVATE" }),
  "GET api/threads/{id}/turns": ofNamespace({ shows: "PRIVATE" }),
  "POST api/threads/{id}/rewind": ofNamespace({ body: { messageId: "m1" } }),
  "DELETE api/threads/{id}": ofNamespace(),
  "POST api/ui/{path}": ofNamespace({ path: "chat", body: said("t", "Hello"), shows: "Fine." }),
  "GET api/ui/{path}": ofNamespace({ path: "chat/t/messages", shows: "PRIVATE" }),
  "DELETE api/ui/{path}": ofNamespace({ path: "chat/t/stream" }),
  "POST v1/chat/completions": ofNamespace({ body: completion("Hello", { thread: "t" }), shows: "Fine." }),
  ...Object.fromEntries(
    [
      ...["GET api/files", "GET api/files/{path}", "PUT api/files/{path}", "DELETE api/files/{path}"],
      ...["POST api/duplicate", "POST api/validate", "GET api/catalog", "GET api/runs/{id}/plan"],
      ...["GET api/components", "POST api/components/activate", "POST api/samples", "POST api/chat"],
      ...["GET api/graphs", "POST api/graphs", "GET api/graphs/{id}", "DELETE api/graphs/{id}"],
      ...["GET api/graphs/{id}/last-run", "GET api/runs/{id}/record", "GET api/forecast"],
      ...["GET api/evaluations", "GET api/evaluations/{id}", "GET api/evaluations/{id}/rows"],
      "GET api/evaluations/{id}/runs/{name}",
    ].map((line) => [line, refused]),
  ),
};

describe("every route", () => {
  test("has a case here", async () => {
    const { paths } = await (await service()).operator.ok("GET openapi.json");
    const lines = Object.entries<object>(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.slice(1)}`),
    );
    expect(lines.sort()).toEqual(Object.keys(CASES).sort());
  });

  test.each(Object.keys(CASES))("%s keeps two tenants apart", async (line) => {
    const served = await service();
    const { id } = await served.acme.start("order", { id: "order-1", input: "PRIVATE" });
    await served.acme.ok("POST api/ui/chat", said("t", "PRIVATE"));
    await CASES[line]?.({ ...served, run: id }, line);
  });
});

describe("ids", () => {
  test("tenants and the operator who give one id each get their own run, on any replica", async () => {
    const { acme, bolt, operator, store, dir } = await service();
    const ids = [];
    for (const caller of [acme, operator, bolt])
      ids.push((await caller.start("order", { id: "order-1" })).id);
    expect([new Set(ids).size, ids[1]]).toEqual([3, "order-1"]);
    const replica = await serve(dir, { runtime: { store } });
    for (const id of ["order-1", ids[0]]) {
      const headers = { authorization: `Bearer ${acme.token}` };
      const { body } = await replica.send("POST api/runs", { graph: "order", input: "x", id }, headers);
      expect(body.id).toBe(ids[0]);
    }
    expect((await bolt.start("order", { id: ids[0] })).id).not.toBe(ids[0]);
    expect((await acme.ok("GET api/runs?idPrefix=order-1")).runs).toMatchObject([{ id: ids[0] }]);
    expect((await (await service()).acme.start("order", { id: "order-1" })).id).not.toBe(ids[0]);
  });

  test("a fork, a long id and a run that the operator began can be named too", async () => {
    const { acme, bolt, operator } = await service();
    const long = "🙂".repeat(128);
    for (const each of [acme, bolt]) {
      await each.start("order", { id: long });
      const { id } = await each.ok(`POST api/runs/${long}/fork`, { from: "ask", id: "copy" });
      expect((await each.ok(`GET api/runs?forkOf=${long}`)).runs).toMatchObject([{ id }]);
    }
    await operator.start("order", { id: "theirs", namespace: "acme", vars: {} });
    expect((await acme.ok("GET api/runs/theirs")).id).toBe("theirs");
    expect((await acme.send("POST api/runs/theirs/fork", { from: "ask" })).status).toBe(403);
  });

  test("a cursor does not tell whether another's run exists", async () => {
    const { acme, operator } = await service();
    await operator.start("order", { id: "nightly" });
    const { createdAt } = await acme.start("order");
    const after = (id: string) =>
      acme.ok(`GET api/runs?cursor=${createdAt}.${Buffer.from(id).toString("base64url")}`);
    expect(await after("nightly")).toEqual(await after("absent"));
  });

  test("tools get other keys and memory for each tenant", async () => {
    const seen: Loose[] = [];
    const tools = [
      tool(
        "pay",
        ({ note }, { key, run, memory }) => seen.push({ key, of: run.namespace, ...memory }) && note,
      ),
    ];
    const nodes = {
      pay: { type: "tool", tool: "pay", with: { note: "{{ input.note }}" }, remember: { key: "last" } },
    };
    const files = { "pay.graph.json": graphOf(nodes, { ...NOTE, tools: { pay: {} } }) };
    const { acme, bolt } = await service(files, { runtime: { tools } });
    await acme.start("pay", { id: "order-1", input: "PRIVATE" });
    await bolt.start("pay", { id: "order-1" });
    await acme.start("pay");
    expect(new Set(seen.map(({ key }) => key)).size).toBe(3);
    expect(seen.map(({ of, last }) => [of, last])).toEqual([
      ["acme", undefined],
      ["bolt", undefined],
      ["acme", "PRIVATE"],
    ]);
  });
});

describe("what a tenant reads", () => {
  const everything = async ({ ok }: Service["acme"], id: string) => {
    const lines = ["", "/journal", "/events", "/questions"].map((end) => `GET api/runs/${id}${end}`);
    const all = [...lines, "GET api/runs", "GET api/waits", "GET api/offer"].map((line) => ok(line));
    return JSON.stringify(await Promise.all(all));
  };

  test("has results and state, and no prompt, path, variable or error of a program", async () => {
    const nodes = {
      draft: { ...SAY, history: "messages", set: { kept: "{{ result }}" }, next: "check" },
      check: { type: "command", command: ["sh", "-c", "echo PRINTED >&2; exit 1"] },
    };
    const state = { kept: "string", messages: { type: "array", reduce: "messages" } };
    const rest = { input: { message: "string" }, vars: { tone: "dry" }, state };
    const options = { runtime: { providers: [provider(["DRAFT"])] } };
    const { acme, operator, dir } = await service({ "guarded.graph.json": graphOf(nodes, rest) }, options);
    const { id } = await operator.start("guarded", { namespace: "acme", vars: { tone: "VARIABLE" } });
    const hidden = ["SOURCE", dir, process.cwd(), "VARIABLE", "PRINTED", "DRAFT"];
    const found = (text: string) => hidden.filter((each) => text.includes(each));
    expect(found(await everything(operator, id))).toEqual(hidden);
    expect(found(await everything(acme, id))).toEqual(["DRAFT"]);
    const { results, state: shown } = await acme.ok(`GET api/runs/${id}`);
    expect([results, shown]).toEqual([{ draft: "DRAFT" }, { kept: "DRAFT" }]);
    const streamed = await acme.start("guarded", { stream: true });
    expect([found(streamed), streamed]).toEqual([
      ["DRAFT"],
      expect.stringContaining('"code":"command-failed"'),
    ]);
    expect((await acme.ok(`GET api/runs/${id}/journal`)).events).toHaveLength(
      (await operator.ok(`GET api/runs/${id}/journal`)).events.length,
    );
  });

  test("has no more of an item's error in the result of a map that settles", async () => {
    const each = { type: "command", command: ["sh", "-c", "pwd >&2; exit 1"] };
    const map = { type: "map", over: "{{ [1] }}", max_items: 1, settle: true, each };
    const nodes = { all: { ...map, set: { kept: "{{ result }}" }, next: "done" }, done: DONE };
    const { acme, operator } = await service({
      "settle.graph.json": graphOf(nodes, { ...NOTE, state: { kept: "array" } }),
    });
    const { id, results } = await acme.start("settle");
    expect(results.all).toMatchObject([{ ok: false, error: { code: "command-failed", node: "all/0" } }]);
    const { message } = (await operator.ok(`GET api/runs/${id}`)).results.all[0].error;
    expect(message).toContain("/");
    expect(await everything(acme, id)).not.toContain(JSON.stringify(message).slice(1, -1));
  });

  const HIDDEN = { ...SAY, public: false };
  test.each([
    ["a node", { say: HIDDEN }, {}],
    ["a map's items", { say: { type: "map", over: "{{ [1] }}", max_items: 1, each: HIDDEN } }, {}],
    ["a map", { say: { type: "map", over: "{{ [1] }}", max_items: 1, each: SAY, public: false } }, {}],
    ["the defaults", { say: SAY }, { defaults: { public: false } }],
  ])("has nothing of what public: false on %s keeps for staff", async (_, { say }, rest) => {
    const nodes = { say: { ...say, next: "done" }, done: DONE };
    const files = { "kept.graph.json": graphOf(nodes, { input: { message: "string" }, ...rest }) };
    const { acme, tenant } = await service(files, { runtime: { providers: [provider(["DRAFT"])] } });
    const streamed = await acme.start("kept", { id: "r", stream: true });
    expect(streamed).toContain('"output":"shipped"');
    expect(streamed + (await everything(acme, "r"))).not.toMatch(/DRAFT|test\/any/);
    expect(await everything(await tenant("acme", true), "r")).toContain("DRAFT");
  });

  test("has a public node's text, and a thread as it was said", async () => {
    const { acme } = await service();
    expect(await acme.start("chat", { thread: "t", stream: true })).toContain('"text":"Fine."');
    const thread = await acme.ok("GET api/threads/t");
    expect(thread.messages.map(({ content }: Loose) => content)).toEqual(["x", "Fine."]);
    expect(JSON.stringify(thread)).not.toContain("SOURCE");
    const rewound = await acme.ok("POST api/threads/t/rewind", { messageId: thread.messages[0].id });
    expect(rewound.messages).toEqual([]);
  });

  test("of a broken graph is that it is broken, and the operator hears why", async () => {
    const { acme, dir, warnings } = await service();
    const { id } = await acme.start("order", { id: "order-1" });
    write(dir, { "order.graph.json": graphOf({ ask: { type: "SOURCE" } }) });
    for (const [line, body] of [
      ["POST api/runs", { graph: "order" }],
      ["GET api/offer/order"],
      ["POST api/ui/order", said("t", "x")],
      ["POST v1/chat/completions", { ...completion("x"), model: "order" }],
    ] as const) {
      const answer = await acme.send(line, body);
      expect([answer.status, JSON.stringify(answer.body)]).toEqual([
        500,
        expect.not.stringContaining("SOURCE"),
      ]);
      expect(warnings.splice(0)).toEqual([expect.stringContaining("SOURCE")]);
    }
    expect((await acme.start("order", { id: "order-1" })).id).toBe(id);
  });
});

describe("what a tenant starts", () => {
  const outer = {
    "outer.graph.json": graphOf({
      part: { type: "graph", file: "./refund.graph.json", with: { note: "x" } },
    }),
  };
  const offered = async ({ ok }: Service["acme"]) =>
    (await ok("GET api/offer")).graphs.map(({ id }: Loose) => id);

  test("is no part of another graph, unless the operator offers it", async () => {
    const { acme, operator, dir } = await service(outer);
    expect(await offered(acme)).toEqual(["chat", "order", "outer"]);
    expect((await acme.ok("GET api/offer/order")).input).toMatchObject({ required: ["note"] });
    for (const [line, body] of [
      ["POST api/runs", { graph: "refund" }],
      ["POST api/runs", { path: "refund.graph.json" }],
      ["POST api/ui/refund", said("t", "x")],
      ["POST v1/chat/completions", { ...completion("x"), model: "refund" }],
    ] as const)
      expect((await acme.send(line, body)).status).toBe(404);
    await operator.start("refund");
    write(dir, { "outer.graph.json": '{ "graph": 1, "nodes": { "part": { "file": "./refund.graph.json"' });
    expect(await offered(acme)).toEqual(["chat", "order"]);
    expect(await offered((await service(outer, { offer: ["refund"] })).acme)).toEqual(["refund"]);
  });

  test("takes the operator's request as it is", async () => {
    const { acme, operator } = await service();
    const options = { id: "r", thread: "t", namespace: "acme", mode: "real", onBusy: "reject", wait: true };
    const body = { path: "chat.graph.json", input: { message: "x" }, limits: { max_steps: 5 }, ...options };
    for (const each of [acme, operator]) expect((await each.ok("POST api/runs", body)).output).toBe("Fine.");
  });

  test("has no webhook, whose input a graph trusts, unless the operator offers it", async () => {
    const triggers = [{ webhook: "in", secret_env: "HOOK_SECRET" }];
    const files = { "hooked.graph.json": graphOf({ done: DONE }, { triggers }) };
    const { acme } = await service(files);
    expect(await offered(acme)).not.toContain("hooked");
    expect((await acme.send("POST api/runs", { graph: "hooked" })).status).toBe(404);
    await (await service(files, { offer: ["hooked"] })).acme.start("hooked", { input: {} });
  });

  test("is judged by a recent look at the folder, unless its file is new", async () => {
    const { acme, dir } = await service({}, { triggers: false });
    const clock = vi.spyOn(performance, "now").mockReturnValue(0);
    onTestFinished(() => clock.mockRestore());
    const status = async (graph: string) => (await acme.send("POST api/runs", { graph, input: "x" })).status;
    await acme.start("refund");
    write(dir, outer);
    expect(await status("refund")).toBe(200);
    clock.mockReturnValue(5000);
    expect(await status("refund")).toBe(404);
    write(dir, {
      "pay.graph.json": graphOf({ done: DONE }, NOTE),
      "whole.graph.json": graphOf({ part: { type: "graph", file: "./pay.graph.json", with: { note: "x" } } }),
    });
    expect(await status("pay")).toBe(404);
  });

  test("is none of Loop Designer's graphs, whose models read files", async () => {
    const { acme, operator } = await service();
    await operator.ok("POST api/samples");
    expect((await offered(operator)).length).toBeGreaterThan(3);
    expect(await offered(acme)).toEqual(["chat", "order", "refund"]);
  });

  test.each([
    ["api/runs", { text: "graph: 1" }],
    ...[{ mock: {} }, { mode: "mock" }, { mode: "dry" }, { vars: {} }, { model: "test/dear" }].map(
      (option) => ["api/runs", { graph: "order", input: "x", ...option }],
    ),
    ["api/runs/order-1/answer", { answer: "yes", set: {} }],
    ["api/runs/order-1/resume", { set: {} }],
    ["api/runs/order-1/fork", { from: "ask", path: "refund.graph.json" }],
    ["v1/chat/completions", completion("x", { namespace: "bolt" })],
  ])("POST %s refuses %j, even from staff", async (path, body) => {
    const { tenant, store } = await service();
    const staff = await tenant("acme", true);
    await staff.start("order", { id: "order-1" });
    expect((await staff.send(`POST ${path}`, body)).status).toBe(403);
    expect(await store.list()).toMatchObject([{ status: "paused" }]);
  });

  test("attaches no file that its input names", async () => {
    const model = provider(["Fine."]);
    const nodes = { say: { ...SAY, attach: ["{{ input.message }}"] } };
    const files = { "read.graph.json": graphOf(nodes, { input: { message: "string" } }), "a.txt": "FILE" };
    const { acme, dir } = await service(files, { runtime: { providers: [model] } });
    expect((await acme.start("read", { input: `${dir}/a.txt` })).error.code).toBe("unsupported-attachment");
    await acme.ok("POST api/ui/read", said("t", `${dir}/a.txt`));
    await acme.send("POST v1/chat/completions", { ...completion(`${dir}/a.txt`), model: "read" });
    expect(model.requests).toEqual([]);
  });
});

describe("a wait", () => {
  const rest = { input: { message: "string" }, tools: { pay: { approve: true } } };
  const ways = (keys: object) => ({
    "human.graph.json": graphOf({ say: { ...ASK, ...keys }, done: DONE }, NOTE),
    "agent.graph.json": graphOf({ say: { ...SAY, tools: ["pay"], ...keys } }, rest),
    "held.graph.json": graphOf({ say: { ...DONE, pause: "before", ...keys } }, NOTE),
    "child.graph.json": graphOf({ say: { type: "graph", file: "./part.graph.json", ...keys } }, NOTE),
    "part.graph.json": graphOf({ ask: ASK, done: DONE }),
  });
  const open = (keys = {}) =>
    service(ways(keys), {
      runtime: { providers: [provider([calls(["pay", {}]), "Paid."])], tools: [tool("pay", () => 1)] },
    });
  const ANSWERS = [
    ["human", "answer", { answer: "yes" }],
    ["agent", "answer", { answer: "approve" }],
    ["held", "resume", {}],
    ["child", "answer", { answer: "yes" }],
  ] as const;

  test.each(ANSWERS)(
    "in %s is the tenant's to list and %s, and its run to fork",
    async (graph, action, body) => {
      const { acme } = await open();
      const { id, waiting } = await acme.start(graph);
      expect([waiting.length, waiting[0].isForStaff]).toEqual([1, undefined]);
      expect((await acme.ok("GET api/waits")).waits).toMatchObject(waiting);
      expect((await acme.ok(`POST api/runs/${id}/${action}`, body)).status).toBe("ok");
      await acme.ok(`POST api/runs/${id}/fork`, { from: "say" });
    },
  );

  test.each(ANSWERS)(
    "in %s with public: false is hidden, and only staff %s it",
    async (graph, action, body) => {
      const { acme, tenant } = await open({ public: false });
      const { id, waiting } = await acme.start(graph);
      expect(waiting).toMatchObject([{ isForStaff: true, prompt: "", choices: [] }]);
      expect((await acme.ok("GET api/waits")).waits).toEqual([]);
      expect((await acme.send(`POST api/runs/${id}/${action}`, body)).status).toBe(403);
      const answers = { [waiting[0].id]: Object(body).answer ?? {} };
      expect((await acme.send(`POST api/runs/${id}/answer`, { answers })).status).toBe(403);
      expect((await (await tenant("acme", true)).ok(`POST api/runs/${id}/${action}`, body)).status).toBe(
        "ok",
      );
      expect((await acme.ok(`GET api/runs/${id}/questions`)).questions).toEqual([]);
      // A fork would do once more what was approved once.
      expect((await acme.send(`POST api/runs/${id}/fork`, { from: "say" })).status).toBe(403);
    },
  );

  test.each([
    [{}, true],
    [{ public: false }, false],
  ])("in a chat with %j is offered to the tenant: %s", async (keys, isOffered) => {
    const stream = await (await open(keys)).acme.ok("POST api/ui/agent", said("t", "Pay."));
    expect(stream.includes("tool-approval-request")).toBe(isOffered);
  });

  const PAID = { type: "receive", signal: "paid" };
  test.each([
    ["its node", { ...PAID, public: false }, {}],
    ["the defaults", PAID, { defaults: { public: false } }],
    ["a child", { type: "graph", file: "./part.graph.json", public: false }, {}],
    [
      "a caller",
      { type: "tool", tool: "part", public: false },
      { tools: { part: { graph: "./part.graph.json" } } },
    ],
  ])("for a signal is for staff, with public: false on %s", async (_, paid, more) => {
    const { acme, tenant } = await service({
      "bill.graph.json": graphOf({ paid: { ...paid, next: "done" }, done: DONE }, { ...NOTE, ...more }),
      "part.graph.json": graphOf({ paid: PAID }, { description: "Waits for the money." }),
    });
    const { id, status, receiving } = await acme.start("bill");
    expect([status, receiving]).toEqual(["paused", undefined]);
    expect((await acme.send(`POST api/runs/${id}/signals/paid`, {})).status).toBe(403);
    await (await tenant("acme", true)).ok(`POST api/runs/${id}/signals/paid`, {});
    await expect.poll(async () => (await acme.ok(`GET api/runs/${id}`)).status).toBe("ok");
    expect((await acme.send(`POST api/runs/${id}/fork`, { from: "done" })).status).toBe(403);
  });

  test("is the tenant's if mayAnswer says so", async () => {
    const { acme, bolt } = await service({}, { mayAnswer: (_, { namespace }) => namespace === "acme" });
    for (const each of [acme, bolt]) await each.start("refund", { id: "r" });
    expect((await bolt.send("POST api/runs/r/answer", { answer: "yes" })).status).toBe(403);
    expect((await acme.ok("POST api/runs/r/answer", { answer: "yes" })).output).toBe("shipped");
    expect((await acme.send("POST api/runs/r/answer", { answer: "no" })).body.code).toBe("already-answered");
  });
});

describe("a token", () => {
  test("is stored hashed, outlasts erasure, and is refused once revoked, even where none is needed", async () => {
    const { acme, bolt, as, tokens, store, dir } = await service();
    const secret = acme.token.slice(-64);
    const { id } = await acme.start("order");
    const records = await store.records({ kind: "tenant-token/1", now: Date.now() });
    expect(records).toHaveLength(2);
    expect(JSON.stringify([records, await store.events(id), await tokens.list()])).not.toContain(secret);
    expect((await as(acme.token.replace(secret, bolt.token.slice(-64))).send("GET api/runs")).status).toBe(
      401,
    );
    await store.erase({ namespace: "acme" });
    await acme.ok("GET api/runs");

    const open = await serve(dir, { runtime: { store } });
    const status = async () =>
      (await open.send("GET api/files", undefined, { authorization: `bearer ${acme.token}` })).status;
    expect(await status()).toBe(403);
    await tokens.revoke(acme.token);
    expect([await status(), (await acme.send("GET api/runs")).status]).toEqual([401, 401]);
    expect(await tokens.list()).toMatchObject([{ namespace: "bolt" }]);
    await expect(tokens.revoke(secret)).rejects.toThrow("This store has no such token.");
  });

  test("that is revoked ends its streams and the requests that wait, and no others", async () => {
    const { providers, release } = heldModel();
    const { acme, bolt, tokens } = await service({}, { runtime: { providers } });
    const streams = [];
    for (const each of [acme, bolt]) {
      const { id } = await each.start("chat", { wait: false });
      streams.push(await each.events(`api/runs/${id}/events`));
    }
    await until(streams[0], "model_call");
    const waiting = acme.send("POST api/runs", { graph: "chat", input: "x" });
    await expect.poll(async () => (await acme.ok("GET api/runs")).runs).toHaveLength(2);
    await tokens.revoke(acme.token);
    expect((await until(streams[0])).map(({ event }) => event)).not.toContain("end");
    expect((await waiting).status).toBe(401);
    release();
    expect((await until(streams[1])).at(-1).result.status).toBe("ok");
  });
});

test("a message that waits for its thread starts no run once its token is revoked", async () => {
  const { acme, operator, tokens, store } = await service();
  const { id } = await acme.start("order", { thread: "t" });
  const queued = acme.send("POST api/runs", { graph: "order", input: "x", thread: "t", onBusy: "queue" });
  await expect.poll(() => store.records({ kind: "thread-line/1", now: Date.now() })).toHaveLength(1);
  await tokens.revoke(acme.token);
  expect((await queued).status).toBe(401);
  await operator.ok(`POST api/runs/${id}/cancel`);
  await operator.start("chat", { namespace: "acme", thread: "t", onBusy: "queue" });
  expect(await store.list()).toHaveLength(2);
});

describe("namespaceFor", () => {
  test.each([
    ["nothing", () => undefined],
    ["null", async () => null],
    ["an empty text", () => ""],
    ["true", () => true],
    ["no namespace", () => ({ staff: true })],
    ["a control character", () => "\u001fmock acme"],
    ["an error", () => Promise.reject(new Error("PRIVATE"))],
  ])("that gives %s refuses the request", async (_, namespaceFor: Loose) => {
    const { send } = await service({}, { token: undefined, namespaceFor });
    expect(await send("GET api/runs")).toMatchObject({
      status: 401,
      body: { detail: expect.not.stringContaining("PRIVATE") },
    });
  });

  test("makes a tenant of whoever has no token of ours", async () => {
    const namespaceFor = async ({ headers }: Request) => headers.get("cookie");
    const { send, operator, acme } = await service({}, { namespaceFor });
    await send("POST api/runs", { graph: "order", input: "x", id: "order-1" }, { cookie: "acme" });
    await acme.ok("GET api/runs/order-1");
    expect((await send("GET api/runs/order-1", undefined, { cookie: "bolt" })).status).toBe(404);
    expect((await send("GET api/files", undefined, { cookie: "acme" })).status).toBe(403);
    await operator.ok("GET api/files");
  });

  test("tells a source of replies the namespace", async () => {
    const told: Loose[] = [];
    const source = { list: async () => [], reply: async ({ namespace }: Loose) => void told.push(namespace) };
    const site = openaiServer(source, { namespaceFor: () => "acme" });
    const body = JSON.stringify(completion("x"));
    await site.fetch(new Request("http://localhost/v1/chat/completions", { method: "POST", body }));
    expect(told).toEqual(["acme"]);
  });
});

test("a request lowers its run's limits, and never raises them", async () => {
  const step = (next: string) => ({ type: "transform", value: 1, next });
  const nodes = {
    ask: { ...ASK, next: { yes: "a" } },
    a: step("b"),
    b: step("done"),
    done: DONE,
  };
  const { acme } = await service({
    "long.graph.json": graphOf(nodes, { ...NOTE, limits: { max_steps: 3 } }),
  });
  const steps = ({ visits, error }: Loose) => [Object.keys(visits).length, error.code];
  const answer = (id: string, max_steps?: number) =>
    acme.ok(`POST api/runs/${id}/answer`, { answer: "yes", limits: { max_steps } });
  for (const [atStart, atAnswer, most] of [
    [9, 9, 3],
    [2, 9, 2],
    [9, 2, 2],
  ]) {
    const { id } = await acme.start("long", { limits: { max_steps: atStart } });
    const limits = { max_steps: 9 };
    expect(steps(await answer(id, atAnswer))).toEqual([most, "budget-exceeded"]);
    expect(steps(await acme.ok(`POST api/runs/${id}/resume`, { limits }))).toEqual([most, "budget-exceeded"]);
    expect(steps(await acme.ok(`POST api/runs/${id}/fork`, { from: "a", limits }))).toEqual([
      most,
      "budget-exceeded",
    ]);
    const lower = await acme.ok(`POST api/runs/${id}/fork`, { from: "a", limits: { maxSteps: 1 } });
    expect(steps(lower)).toEqual([1, "budget-exceeded"]);
  }
  const { body } = await acme.send("POST api/runs", { graph: "long", input: "x", limits: { max_costs: 1 } });
  expect(body.detail).toContain('Did you mean "max_cost"');
});

test("a tenant at its limit of runs gets 429 from starts and chats, and holds up no other", async () => {
  const { acme, bolt, store } = await service();
  await createRuntime({ store }).budgets.set("acme", { maxRuns: 1 });
  const { id } = await acme.start("order");
  const lease = (await store.acquire(id)) as Lease;
  const progress = { status: "running", updatedAt: Date.now() } as const;
  await store.append(lease, (await store.events(id)).length, [], { progress });
  for (const [line, body] of [
    ["POST api/runs", { graph: "order", input: "x" }],
    ["POST api/ui/chat", said("t", "Hello")],
    ["POST v1/chat/completions", completion("Hello")],
    ["POST v1/chat/completions", { ...completion("Hello"), stream: true }],
  ] as const) {
    const { status, headers } = await acme.send(line, body);
    expect([line, status, headers.get("retry-after")]).toEqual([line, 429, "1"]);
    await bolt.ok(line, body);
  }
});
