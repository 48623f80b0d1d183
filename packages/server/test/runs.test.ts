import { createRuntime, memoryStore, type Store } from "@graph/runtime";
import { expect, test } from "vitest";
import {
  APPROVAL,
  ECHO,
  eventually,
  folder,
  graphOf,
  heldModel,
  type Loose,
  serve,
  until,
  write,
} from "./support.ts";

const FILES = { "echo.graph.json": ECHO, "sub/approval.graph.json": APPROVAL };
const echo = (rest: object = {}): object => ({ path: "echo.graph.json", input: "hi", ...rest });
const approval = (id: string): object => ({ path: "sub/approval.graph.json", id });
const tokensOf = (events: Loose[]): string =>
  events.map((each) => (each.event === "token" ? each.text : "")).join("");
const positionsOf = (events: Loose[]): number[] => events.flatMap(({ position }) => position ?? []);
const countTo = (last: number, first = 1): number[] =>
  Array.from({ length: last - first + 1 }, (_, at) => first + at);

/** A store that outlives the servers on it, and answers late, as one across a network does. */
function sharedStore(): Store {
  const store = memoryStore();
  return new Proxy(store, {
    get(_, name: keyof Store) {
      const member = store[name] as Loose;
      if (name === "close") return () => {};
      if (name === "watch") return member.bind(store);
      if (typeof member !== "function") return member;
      return async (...args: unknown[]) => {
        const result = await member.apply(store, args);
        await new Promise(setImmediate);
        return result;
      };
    },
  });
}

test("one id is one run, however many requests race for it", async () => {
  const model = heldModel();
  const { ok, send } = await serve(FILES, { runtime: { providers: model.providers } });
  const racing = [echo({ id: "a" }), echo({ id: "a", input: { text: "hi" } }), echo({ id: "a" })].map(
    (body) => ok("POST api/runs", body),
  );
  await eventually(() => expect(model.prompts).toHaveLength(1));
  model.release();
  for (const run of await Promise.all(racing))
    expect(run).toMatchObject({ id: "a", output: "<hi>", mode: "real", path: "echo.graph.json" });
  expect(model.prompts).toHaveLength(1);
  for (const other of [{ input: "bye" }, { mode: "dry" }])
    expect(await send("POST api/runs", echo({ id: "a", ...other }))).toMatchObject({
      status: 409,
      body: { code: "run-exists" },
    });
});

test("mock and dry runs call no model, and a request's script goes before the file's and the server's", async () => {
  const { ok, dir, send } = await serve(FILES, { runtime: { mock: { say: ["the server's"] } } });
  const output = async (rest: object): Promise<string> => (await ok("POST api/runs", echo(rest))).output;
  expect(await output({ mode: "mock" })).toBe("the server's");
  write(dir, { "echo.mock.json": '\uFEFF{ "say": ["the file\'s"] }\r\n' });
  expect(await output({ mode: "mock" })).toBe("the file's");
  expect(await output({ mock: { say: ["mine"] } })).toBe("mine");
  expect(await ok("POST api/runs", echo({ mode: "dry" }))).toMatchObject({ ok: true, mode: "dry" });
  expect((await send("POST api/runs", echo({ mock: { say: [{ $wrong: 1 }] } }))).status).toBe(400);
  expect((await ok("GET api/runs")).runs).toHaveLength(4);
});

test.each([
  ["in memory", memoryStore],
  ["that answers late", sharedStore],
])("with a store %s, a stream has each event once and resumes where it was cut", async (_, store) => {
  const model = heldModel();
  const { send, ok, events } = await serve(FILES, {
    runtime: { providers: model.providers, store: store() },
  });
  expect((await send("POST api/runs", echo({ id: "a/b ü", wait: false }))).status).toBe(202);
  const url = `api/runs/${encodeURIComponent("a/b ü")}`;
  const cut = await events(`${url}/events`);
  const first = await until(cut, "token");
  await cut.return(undefined);

  const again = await events(`${url}/events`, { "Last-Event-ID": String(positionsOf(first).at(-1)) });
  const second = await until(again, "token");
  model.release();
  second.push(...(await until(again)));
  expect(tokensOf(second)).toBe("<hi>");
  expect(positionsOf([...first, ...second])).toEqual(countTo((await ok(`GET ${url}/journal`)).events.length));
  expect(second.at(-1)).toMatchObject({ event: "end", result: { status: "ok", answer: "<hi>" } });
});

test("a start can answer with the run's events", async () => {
  const { send } = await serve(FILES);
  const { body, headers } = await send(
    "POST api/runs",
    echo({ id: "a", stream: true, mock: { say: ["one two"] } }),
  );
  expect(headers.get("x-run-id")).toBe("a");
  expect(body).toMatch(
    /id: 1\ndata: \{"event":"run_start".*"event":"token".*"event":"end".*"output":"one two"/s,
  );
});

test("a wait is listed, survives a wrong answer, and takes only the first right one", async () => {
  const { ok, send, events } = await serve(FILES);
  const { waiting } = await ok("POST api/runs", approval("a"));
  expect((await ok("GET api/waits")).waits).toMatchObject([
    { ...waiting[0], run: "a", path: "sub/approval.graph.json" },
  ]);
  expect((await until(await events("api/runs/a/events"))).at(-1).result.status).toBe("paused");
  const following = await events("api/runs/a/events?follow=true");
  const heard = await until(following, "run_pause");

  expect((await send("POST api/runs/a/answer", { answer: "maybe" })).status).toBe(400);
  expect((await send("POST api/runs/a/answer", {})).status).toBe(422);
  const both = await Promise.all(["yes", "no"].map((answer) => send("POST api/runs/a/answer", { answer })));
  expect(both.map(({ status }) => status).sort()).toEqual([200, 409]);
  heard.push(...(await until(following)));
  expect(positionsOf(heard)).toEqual(countTo(heard.length - 1));
  expect(heard.at(-1).result.output === "shipped").toBe(both[0].status === 200);
  expect((await ok("GET api/waits")).waits).toEqual([]);
});

test("a failed run is resumed, and forked onto its file as that is now", async () => {
  let isBroken = true;
  const work = (): string => {
    if (isBroken) throw new Error("Not yet.");
    return "made";
  };
  const withOutput = (value: string) => ({
    "g.graph.json": graphOf({ work: { type: "code", next: "done" }, done: { type: "output", value } }),
  });
  const { ok, dir } = await serve(withOutput("{{ previous }}"), { runtime: { handlers: { work } } });
  expect(await ok("POST api/runs", { path: "g.graph.json", id: "a" })).toMatchObject({
    status: "failed",
    error: { node: "work" },
  });
  isBroken = false;
  expect((await ok("POST api/runs/a/resume")).output).toBe("made");
  isBroken = true;
  write(dir, withOutput("{{ previous }}!"));
  expect(await ok("POST api/runs/a/fork", { from: "done", path: "g.graph.json" })).toMatchObject({
    output: "made!",
    forkOf: "a",
  });
  expect((await ok("GET api/runs/a/plan")).nodes[1].value).toBe("{{ previous }}");
  expect((await ok("GET api/runs/a?upTo=1")).status).toBe("running");
});

test("pages of runs miss none and repeat none while new ones arrive", async () => {
  const { ok } = await serve(FILES);
  for (const n of countTo(12))
    await ok("POST api/runs", n % 3 ? echo({ id: `r${n}`, mode: "dry" }) : approval(`r${n}`));
  const all = async (query: string): Promise<string> => {
    const ids: string[] = [];
    for (let cursor: string | null = ""; cursor !== null; ) {
      const page: Loose = await ok(`GET api/runs?limit=2&cursor=${cursor}&${query}`);
      ids.push(...page.runs.map(({ id }: Loose) => id));
      cursor = page.next;
      await ok("POST api/runs", echo({ mode: "dry" }));
    }
    return ids.join();
  };
  expect(await all("")).toBe(
    countTo(12)
      .reverse()
      .map((n) => `r${n}`)
      .join(),
  );
  for (const query of ["status=paused", "path=sub/approval.graph.json", "graph=approval"])
    expect(await all(query)).toBe("r12,r9,r6,r3");
});

test("past the limit a start gets 429, and a cancel makes room", async () => {
  const { ok, send } = await serve(FILES, { maxRuns: 1, runtime: { providers: heldModel().providers } });
  await ok("POST api/runs", approval("paused"));
  await ok("POST api/runs", echo({ id: "a", wait: false }));
  const { status, headers } = await send("POST api/runs", echo());
  expect([status, headers.get("retry-after")]).toEqual([429, "1"]);
  expect(await ok("POST api/runs", echo({ id: "a", wait: false }))).toMatchObject({
    id: "a",
    status: "running",
  });
  expect((await ok("POST api/runs/a/cancel")).status).toBe("cancelled");
  await eventually(() => ok("POST api/runs", echo({ wait: false })));
});

test("a server streams, answers and cancels runs that another holds, and takes over when that one stops", async () => {
  const both = graphOf(
    { say: { type: "agent", model: "test/any", prompt: "hi" }, ask: { type: "human", prompt: "?" } },
    { start: ["say", "ask"] },
  );
  const dir = folder({ ...FILES, "both.graph.json": both });
  const [store, stuck, working] = [sharedStore(), heldModel(), heldModel()];
  working.release();
  const first = await serve(dir, { runtime: { store, providers: stuck.providers } });
  const second = await serve(dir, { runtime: { store, providers: working.providers }, sweepSeconds: 0.02 });

  await first.ok("POST api/runs", echo({ id: "doomed", wait: false }));
  expect((await second.ok("POST api/runs/doomed/cancel")).status).toBe("cancelled");
  const waitingRequest = first.send("POST api/runs", { path: "both.graph.json", id: "a" });
  await eventually(async () => expect((await second.ok("GET api/waits")).waits).toHaveLength(1));
  const [own, foreign] = [await first.events("api/runs/a/events"), await second.events("api/runs/a/events")];
  await second.ok("POST api/runs/a/answer", { answer: {}, wait: false });
  const heard = await until(foreign, "answer");
  expect(working.prompts).toEqual([]);

  await first.server.close();
  expect(await waitingRequest).toMatchObject({ status: 503, body: { code: "closed" } });
  expect((await until(own)).map(({ event }) => event)).not.toContain("end");
  heard.push(...(await until(foreign)));
  expect(heard.at(-1).result).toMatchObject({ status: "ok", results: { say: "<hi>" } });
  expect(positionsOf(heard)).toEqual(countTo((await second.ok("GET api/runs/a/journal")).events.length));
  expect([...first.warnings, ...second.warnings]).toEqual([]);
});

test("delays and timeouts are woken, and pauses and failures are left to a person", async () => {
  const store = sharedStore();
  const other = createRuntime({ store, maxSleepSeconds: 0, handlers: { own: () => 1 } });
  const value = { type: "transform", value: 1 };
  const graphs = {
    delayed: graphOf({ a: { ...value, delay: "200ms" } }),
    timed: graphOf({
      ask: { type: "human", prompt: "?", timeout: "200ms", on_timeout: "no", next: { yes: [], no: [] } },
    }),
    held: graphOf(
      { a: { ...value, delay: "200ms" }, b: { ...value, pause: "before" } },
      { start: ["a", "b"] },
    ),
    failed: graphOf({ a: { type: "output", fail: "No." } }),
    foreign: graphOf({ own: { type: "code", delay: "200ms" } }),
  };
  for (const [id, graph] of Object.entries(graphs)) await other.run(graph, {}, { id });
  const failedLength = (await other.events("failed")).length;

  const { ok, warnings } = await serve(FILES, { runtime: { store }, sweepSeconds: 0.02 });
  for (const id of ["delayed", "timed"])
    await eventually(async () => expect((await ok(`GET api/runs/${id}`)).status).toBe("ok"));
  await eventually(async () =>
    expect(await ok("GET api/runs/held")).toMatchObject({
      status: "paused",
      results: { a: 1 },
      waiting: [{ node: "b" }],
    }),
  );
  await eventually(() =>
    expect(warnings).toEqual([expect.stringContaining('Run "foreign" cannot go on here')]),
  );
  expect(await other.takeUp("failed")).toBeUndefined();
  expect(await other.events("failed")).toHaveLength(failedLength);
  expect((await ok("POST api/runs/held/resume")).status).toBe("ok");
});

test("a signal's body is its data, and Idempotency-Key its key", async () => {
  const pay = { type: "receive", signal: "payment.settled", output: { amount: "number" } };
  const { ok, send } = await serve({ "g.graph.json": graphOf({ pay }) });
  const signal = (body, path = "r/signals/payment.settled", key = "k") =>
    send(`POST api/runs/${path}`, body, { "Idempotency-Key": key });
  const started = await ok("POST api/runs", { path: "g.graph.json", id: "r" });
  expect(started).toMatchObject({
    status: "paused",
    waiting: [],
    receiving: [{ signal: "payment.settled" }],
  });
  expect(started).not.toHaveProperty("waitingSince");

  expect(await signal({ amount: "1" })).toMatchObject({ status: 400, body: { code: "invalid-signal" } });
  expect(await signal({}, "r/signals/other")).toMatchObject({
    status: 400,
    body: { code: "unknown-signal" },
  });
  expect((await signal({}, "none/signals/payment.settled")).status).toBe(404);
  expect(await signal({ amount: 1 })).toMatchObject({ status: 200, body: { isRepeat: false } });
  await eventually(async () => expect((await ok("GET api/runs/r")).output).toEqual({ amount: 1 }));
  expect(await signal({ amount: 1 })).toMatchObject({ status: 200, body: { isRepeat: true } });
  expect(await signal({ amount: 1 }, undefined, "new")).toMatchObject({
    status: 409,
    body: { code: "run-ended" },
  });
});
