import { createHmac } from "node:crypto";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createRuntime, memoryStore, type Store } from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { eventually, type Files, graphOf, heldModel, type Loose, serve, write } from "./support.ts";

/** The clock stands still until the function that this gives moves it. */
function clockAt(start: string): (time: string) => void {
  let now = Date.parse(start);
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now);
  onTestFinished(() => spy.mockRestore());
  return (time) => {
    now = Date.parse(time.includes("T") ? time : `${new Date(now).toISOString().slice(0, 11)}${time}Z`);
  };
}

/** A store that outlasts its servers, with the input of every run that it ever stored. */
function world() {
  const kept = memoryStore();
  const inputs: Loose[] = [];
  const faults = { before: 0, after: 0 };
  const create: Store["create"] = async (...args) => {
    if (faults.before-- > 0) throw new Error("The disk is full.");
    const lease = await kept.create(...args);
    inputs.push(args[2][0].input);
    if (faults.after-- <= 0) return lease;
    await kept.release(lease);
    throw new Error("The connection was lost.");
  };
  const own = { create, close() {} };
  const store = new Proxy(kept, {
    get: (_, name) => own[name] ?? (typeof kept[name] === "function" ? kept[name].bind(kept) : kept[name]),
  });
  const runtime = createRuntime({ store });
  const start = async (files: Files | string, options: Loose = {}) => {
    const told: string[] = [];
    const served = await serve(files, {
      sweepSeconds: 0.01,
      onTrigger: (message) => told.push(message),
      ...options,
      runtime: { store, ...options.runtime },
    });
    const says = (text: string) =>
      eventually(() => expect([...told, ...served.warnings].join("\n")).toContain(text));
    return { ...served, told, says };
  };
  const idle = () => eventually(async () => expect(await runtime.list({ status: "running" })).toEqual([]));
  const ticks = async (...times: string[]) => {
    await eventually(() => expect(inputs.map(({ at }) => at.slice(11, 19))).toEqual(times));
    await idle();
  };
  return { store, runtime, inputs, faults, start, idle, ticks };
}

const DONE = { done: { type: "output", value: "done" } };
const cron = (pattern: string, rest = {}) => ({ cron: pattern, input: { at: "{{ tick }}" }, ...rest });
const timed = (triggers: object[], nodes: object = DONE, rest = {}) =>
  graphOf(nodes, { input: { at: "string", "tag?": "string" }, triggers, ...rest });
const HOURLY = { "g.graph.json": timed([cron("0 * * * *")]) };

describe("ticks", () => {
  test("each starts one run on replicas in different folders, and none from before the trigger", async () => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, ticks, runtime, store } = world();
    const [first] = await Promise.all([start(HOURLY), start(HOURLY), start(HOURLY)]);
    expect(first.told).toEqual(['g.graph.json runs at "0 * * * *" (UTC), next at 2030-01-01T10:00:00Z']);
    move("10:00");
    await ticks("10:00:00");
    expect(await runtime.prune()).toEqual([expect.stringMatching(/^g-20300101T100000Z-/)]);
    await store.erase({ namespace: "default" });
    // One whose clock is behind meets the same tick again.
    move("09:59");
    await start(HOURLY);
    move("10:00");
    await start(HOURLY);
    move("11:00");
    await ticks("10:00:00", "11:00:00");
  });

  test.each(["skip", "allow"])("after downtime only the latest runs, with overlap: %s", async (overlap) => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, ticks } = world();
    const files = { "g.graph.json": timed([cron("0 * * * *", { overlap })]) };
    const first = await start(files);
    move("10:00");
    await ticks("10:00:00");
    await first.server.close();
    move("2031-06-01T14:20Z");
    const second = await start(files);
    await ticks("10:00:00", "14:00:00");
    await second.says("Ticks were missed from 2030-01-01T11:00:00Z on");
    // As when the machine has slept.
    move("19:10");
    await ticks("10:00:00", "14:00:00", "19:00:00");
  });

  test("those that may overlap all run when the server is a little late, but not after a short stop", async () => {
    const move = clockAt("2030-01-01T09:00Z");
    const { start, ticks } = world();
    const files = { "g.graph.json": timed([cron("* * * * * *", { overlap: "allow" })]) };
    const first = await start(files);
    move("09:00:02");
    await ticks("09:00:01", "09:00:02");
    await first.server.close();
    move("09:00:10");
    await start(files);
    move("09:00:13");
    await ticks(...["01", "02", "10", "11", "12", "13"].map((second) => `09:00:${second}`));
  });

  test.each(["before", "after"])("a fault just %s the run is stored leaves one run", async (when) => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, ticks, faults, runtime } = world();
    await start(HOURLY);
    faults[when] = 1;
    move("10:00");
    await ticks("10:00:00");
    await runtime.prune();
    move("11:00");
    await ticks("10:00:00", "11:00:00");
  });

  test("one is skipped while the last run waits for a person, unless it may overlap", async () => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, ticks, runtime } = world();
    const ask = { ask: { type: "human", prompt: "Ship?" } };
    const { says } = await start({
      "a.graph.json": timed([cron("0 * * * *", { namespace: "acme" })], ask),
      "b.graph.json": timed([cron("0 10,11 * * *", { overlap: "allow" })], ask),
    });
    move("10:00");
    await ticks("10:00:00", "10:00:00");
    const [{ id }] = await runtime.list({ namespace: "acme" });
    move("11:00");
    await says(`The tick of 2030-01-01T11:00:00Z is skipped, since run "${id}" is still paused.`);
    await ticks("10:00:00", "10:00:00", "11:00:00");
    await runtime.cancel(id);
    move("12:00");
    await ticks("10:00:00", "10:00:00", "11:00:00", "12:00:00");
  });

  test.each(["server", "namespace"])(
    "one that finds no room in its %s is logged, and starts later",
    async (full) => {
      const move = clockAt("2030-01-01T09:30Z");
      const { start, inputs, runtime } = world();
      const { providers, release } = heldModel();
      const slow = graphOf({ say: { type: "agent", model: "test/any", prompt: "Hi." } });
      if (full === "namespace") await runtime.budgets.set("default", { maxRuns: 1 });
      const { ok, says, warnings } = await start(
        { ...HOURLY, "slow.graph.json": slow },
        { maxRuns: full === "server" ? 1 : 10, runtime: { providers } },
      );
      await ok("POST api/runs", { path: "slow.graph.json", wait: false });
      move("10:00");
      await says("cannot start yet");
      release();
      await eventually(() => expect(inputs).toEqual([{}, { at: "2030-01-01T10:00:00Z" }]));
      expect(warnings).toHaveLength(1);
    },
  );

  test("a run that meets its namespace's budget is in the log", async () => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, runtime } = world();
    const { providers, prompts } = heldModel();
    await runtime.budgets.set("acme", { maxCost: 0.000001, per: "day" });
    const models = { paid: { provider: "test", model: "any", price: { input: 10, output: 10 } } };
    const nodes = { say: { type: "agent", model: "paid", prompt: "Hi.", max_tokens: 100 } };
    const graph = timed([cron("0 * * * *", { namespace: "acme" })], nodes, { models });
    const { says } = await start({ "g.graph.json": graph }, { runtime: { providers } });
    move("10:00");
    await says("failed (budget-exceeded)");
    expect(prompts).toEqual([]);
  });

  test("a run that fails after it has waited is in the log, once", async () => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, runtime, ticks } = world();
    const nodes = {
      pay: { type: "receive", signal: "paid", next: "end" },
      end: { type: "output", fail: "No stock." },
    };
    const { says, warnings } = await start({ "g.graph.json": timed([cron("0 * * * *")], nodes) });
    move("10:00");
    await ticks("10:00:00");
    await runtime.send((await runtime.list())[0].id, "paid");
    await says("No stock.");
    expect(warnings).toHaveLength(1);
  });

  test("a file is followed as it is reordered, broken, mended, renamed and deleted", async () => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, inputs, idle } = world();
    const tagged = (tag: string) => cron("0 * * * *", { input: { at: "{{ tick }}", tag } });
    const { dir, says, told } = await start({ "g.graph.json": timed([tagged("a"), tagged("b")]) });
    const seen: string[] = [];
    const brings = async (...more: string[]) => {
      seen.push(...more);
      await eventually(() =>
        expect(inputs.map(({ at, tag }) => at.slice(11, 13) + tag).sort()).toEqual(seen),
      );
      await idle();
    };
    move("10:00");
    await brings("10a", "10b");
    write(dir, { "g.graph.json": "{ broken" });
    await says("The triggers of g.graph.json are off until it is valid. g.graph.json:1:");
    move("12:30");
    write(dir, { "g.graph.json": timed([tagged("c"), tagged("a")]) });
    await brings("12a", "12c");
    renameSync(join(dir, "g.graph.json"), join(dir, "h.graph.json"));
    await eventually(() => expect(told.filter((line) => line.includes("no longer"))).toHaveLength(2));
    move("13:00");
    await brings("13a", "13c");
    rmSync(join(dir, "h.graph.json"));
    await eventually(() => expect(told.filter((line) => line.includes("no longer"))).toHaveLength(4));
    move("15:30");
    told.length = 0;
    write(dir, { "g.graph.json": timed([tagged("d")]) });
    await says("g.graph.json runs at");
    move("16:00");
    await brings("16d");
  });

  test("a mock server takes no real tick, a page fires none unasked, and a child none through its caller", async () => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, ticks, runtime } = world();
    const caller = graphOf({ call: { type: "graph", file: "../g.graph.json", with: { at: "never" } } });
    const parent = await start({ "caller.graph.json": caller, "../g.graph.json": HOURLY["g.graph.json"] });
    const paged = await start(HOURLY, { page: parent.dir });
    await start(HOURLY, { runtime: { mock: {} } });
    const asked = await start(HOURLY, { page: parent.dir, triggers: true });
    expect([parent, paged, asked].map(({ told }) => told.length)).toEqual([0, 0, 1]);
    move("10:00");
    await ticks("10:00:00", "10:00:00");
    expect((await runtime.list()).map(({ mode }) => mode).sort()).toEqual(["mock", "real"]);
  });

  test("a run that an executor was never told of is handed over after a restart", async () => {
    const move = clockAt("2030-01-01T09:30Z");
    const { start, inputs } = world();
    const executorWith = (wake: Loose) => ({
      apiVersion: 1,
      place: () => "there",
      wake,
      inspect() {},
      close() {},
    });
    const first = await start(HOURLY, {
      runtime: { executor: executorWith(() => Promise.reject(new Error("Down."))) },
    });
    move("10:00");
    await eventually(() => expect(inputs).toHaveLength(1));
    await first.server.close();
    const woken: string[] = [];
    await start(HOURLY, { runtime: { executor: executorWith(async ({ id }) => void woken.push(id)) } });
    await eventually(() => expect(woken[0]).toMatch(/^g-20300101T100000Z/));
    expect(inputs).toHaveLength(1);
  });
});

test("a request may keep or remove a trigger, and never add or change one", async () => {
  const own = cron("0 9 * * *");
  const hook = { webhook: "in", secret_env: "HOME" };
  const { send, ok } = await serve({
    "g.graph.json": timed([own]),
    "child.graph.json": graphOf(DONE),
    "parent.graph.json": graphOf({ call: { type: "graph", file: "./child.graph.json" } }),
    "waiting.graph.json": timed([own], { call: { type: "graph", file: "./missing.graph.json", with: {} } }),
  });
  const save = async (path: string, graph: object) => {
    const { revision = null } = (await send(`GET api/files/${path}`)).body;
    return (await send(`PUT api/files/${path}`, { text: JSON.stringify(graph), revision })).status;
  };
  for (const triggers of [[own, own], [own, hook], [cron("* * * * *")], [{ ...own, namespace: "other" }]])
    expect(await save("g.graph.json", timed(triggers))).toBe(403);
  for (const path of ["new.graph.json", "child.graph.json"]) expect(await save(path, timed([own]))).toBe(403);
  expect(await save("missing.graph.json", graphOf(DONE))).toBe(403);
  const text = JSON.stringify(timed([own]));
  expect((await send("POST api/runs", { text, input: { at: "now" } })).status).toBe(403);
  expect((await ok("POST api/validate", { text })).refusedAt).toEqual([["triggers", "0"]]);
  await ok("POST api/duplicate", { path: "g.graph.json", name: "copy" });
  expect((await ok("GET api/files/copy.graph.json")).text).not.toContain("triggers");
  expect(await save("g.graph.json", timed([own], { other: DONE.done }))).toBe(200);
  expect(await save("g.graph.json", timed([]))).toBe(200);
});

describe("webhooks", () => {
  const KEY = Buffer.from("a key of twenty-four byte");
  const SECRET = `whsec_${KEY.toString("base64")}`;
  const standard = (id: string, body: string | Buffer, { key = KEY, age = 0 } = {}) => {
    const time = Math.floor(Date.now() / 1000) - age;
    const signature = createHmac("sha256", key).update(`${id}.${time}.`).update(body).digest("base64");
    return {
      "webhook-id": id,
      "webhook-timestamp": `${time}`,
      "webhook-signature": `v1,old v1,${signature}`,
    };
  };
  const github = (id: string, body: string | Buffer, secret = SECRET) => ({
    "x-github-delivery": id,
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  });
  const hooked = (name: string, keys = {}, input: object = { n: "any" }) =>
    graphOf(DONE, { input, triggers: [{ webhook: name, secret_env: "HOOK_SECRET", ...keys }] });
  function hooks() {
    vi.stubEnv("HOOK_SECRET", SECRET);
    onTestFinished(() => void vi.unstubAllEnvs());
    return world();
  }
  const FILES = { "a.graph.json": hooked("a"), "b.graph.json": hooked("b", { once_per: "body" }) };
  const BODY = '{ "n": "é",  "other": 1 }';

  test.each([standard, github])(
    "a delivery starts one run for each hook, at any replica: %#",
    async (sign) => {
      const { start, inputs, runtime, store, idle } = hooks();
      const replicas = await Promise.all([1, 2, 3].map(() => start(FILES, { token: "not-sent" })));
      const deliver = (id: string, hook = "a", to = replicas[0]) =>
        to.send(`POST hooks/${hook}`, BODY, sign(id, BODY));
      const replies = await Promise.all(replicas.map((to) => deliver("one", "a", to)));
      expect(replies.map(({ status, body }) => [status, body.id])).toEqual(
        Array(3).fill([202, replies[0].body.id]),
      );
      expect(replies.map(({ body }) => body.repeated).sort()).toEqual([false, true, true]);
      expect(inputs).toEqual([{ n: "é" }]);
      await idle();
      await runtime.prune();
      await store.erase({ namespace: "default" });
      expect((await deliver("one")).body).toEqual({ id: replies[0].body.id, repeated: true });
      const later = [await deliver("two"), await deliver("one", "b"), await deliver("two", "b")];
      expect(later.map(({ body }) => body.repeated)).toEqual([false, false, true]);
      expect(inputs).toHaveLength(3);
    },
  );

  test.each([true, false])(
    "its secret is a credential under any name, with triggers: %s",
    async (triggers) => {
      const { start, store } = hooks();
      vi.stubEnv("SHOP", "an-unusual-value");
      const input = { task: "string" };
      const nodes = {
        pay: { type: "receive", signal: "paid", next: "leak" },
        leak: { type: "code" },
      };
      const files = {
        "own.graph.json": graphOf(nodes, { input, triggers: [{ webhook: "shop", secret_env: "SHOP" }] }),
        "other.graph.json": graphOf(nodes, { input }),
      };
      const leak = () => Promise.reject(new Error(`It is ${process.env.SHOP}.`));
      const { ok } = await start(files, { triggers, runtime: { handlers: { leak } } });
      for (const id of ["other", "own"]) {
        await ok("POST api/runs", { graph: id, id, input: "Is it an-unusual-value?" });
        await ok(`POST api/runs/${id}/signals/paid`, { note: "an-unusual-value" });
        await eventually(async () => expect((await ok(`GET api/runs/${id}`)).status).toBe("failed"));
        expect((await ok(`GET api/runs/${id}`)).error.message).toContain("It is ${SHOP}.");
        expect(JSON.stringify([await store.events(id), await store.inbox(id)])).not.toContain("unusual");
      }
    },
  );

  test("what is not signed with the secret starts nothing", async () => {
    const { start, inputs } = hooks();
    const { send, server } = await start(FILES, { token: "token", maxBodyBytes: 100 });
    for (const headers of [
      { authorization: "Bearer token" },
      standard("1", `${BODY} `),
      standard("1", BODY, { key: Buffer.from("other") }),
      standard("1", BODY, { age: 400 }),
      standard("1", BODY, { age: -400 }),
      { ...standard("1", BODY), "webhook-id": "2" },
      github("1", BODY, "other"),
      { ...github("1", BODY), "x-hub-signature-256": "sha256=" },
      { ...github("1", BODY, "other"), "x-github-event": "ping" },
    ])
      expect((await send("POST hooks/a", BODY, headers)).status).toBe(401);
    const raw = async (body: Buffer, headers: Loose) =>
      (await server.fetch(new Request("http://localhost/hooks/a", { method: "POST", body, headers }))).status;
    const latin = Buffer.from("é", "latin1");
    expect(await raw(latin, github("1", "\ufffd"))).toBe(401);
    expect(await raw(Buffer.from(`\ufeff${BODY}`), github("1", BODY))).toBe(401);
    expect(await raw(latin, standard("1", latin))).toBe(422);
    expect(await raw(Buffer.alloc(101), standard("1", Buffer.alloc(101)))).toBe(413);
    expect(
      (await send("POST hooks/a", BODY, { ...github("1", BODY), "x-github-event": "ping" })).status,
    ).toBe(200);
    expect((await send("POST hooks/nobody", BODY, github("1", BODY))).status).toBe(404);
    for (const secret of [undefined, "", " ", "whsec_"]) {
      vi.stubEnv("HOOK_SECRET", secret);
      for (const headers of [github("1", BODY, ""), standard("1", BODY, { key: Buffer.alloc(0) })])
        expect((await send("POST hooks/a", BODY, headers)).status).toBe(secret?.trim() ? 401 : 503);
    }
    expect(inputs).toEqual([]);
  });

  test("the input has the body, the id and harmless headers, through a proxy with any name", async () => {
    const { start, inputs, runtime, idle } = hooks();
    const input = { n: ["{{ body }}", "{{ delivery }}", "{{ headers }}"] };
    const { send, ok } = await start({ "a.graph.json": hooked("a", { input }) });
    const form = new URLSearchParams({ payload: '{"id": 12345678901234567891, "t": "{{ 1 }}"}' }).toString();
    const harmless = {
      host: "hooks.example",
      origin: "https://a.example",
      "content-type": "application/x-www-form-urlencoded",
    };
    const hidden = { authorization: "Basic x", cookie: "a=b", "x-api-key": "k", "x-echo": SECRET };
    const { body } = await send("POST hooks/a", form, { ...github("d1", form), ...harmless, ...hidden });
    expect(inputs).toEqual([
      { n: [{ id: "12345678901234567891", t: "{{ 1 }}" }, "d1", { ...harmless, "x-github-delivery": "d1" }] },
    ]);
    await idle();
    expect(JSON.stringify(await runtime.events(body.id))).not.toContain(SECRET);
    expect((await send("POST api/runs", {}, harmless)).status).toBe(403);
    expect((await ok("GET openapi.json")).paths["/hooks/{id}"].post.security).toEqual([]);
  });

  test.each([
    [{ task: "string" }, '{"a":1}', { task: '{"a":1}' }],
    [{ task: "string" }, "Plain words", { task: "Plain words" }],
    [{ event: "object" }, '{"a":1}', { event: { a: 1 } }],
    [{ a: "integer", "b?": "string" }, '{"a":1,"c":2}', { a: 1 }],
    [{}, "", {}],
    [{ task: "string" }, `It is ${SECRET}.`, { task: "It is ${HOOK_SECRET}." }],
  ])("with no input, %j takes %s", async (fields, body, expected) => {
    const { start, inputs } = hooks();
    const { send } = await start({ "a.graph.json": hooked("a", {}, fields) });
    await send("POST hooks/a", body, standard("1", body));
    expect(inputs).toEqual([expected]);
  });

  test("a delivery that was refused is logged, and can come again", async () => {
    const { start, inputs, faults } = hooks();
    const { send, says, dir } = await start({
      "a.graph.json": hooked("a", {}, { n: "integer", m: "integer" }),
    });
    const deliver = async (body = '{"n":1,"m":2}') =>
      (await send("POST hooks/a", body, standard("1", body))).status;
    expect(await deliver(BODY)).toBe(400);
    await says('The delivery "1" to /hooks/a was refused. The input does not fit.');
    faults.before = 1;
    expect(await deliver()).toBe(500);
    write(dir, { "twin.graph.json": hooked("a") });
    await says('The webhook "a" is off, since a.graph.json and twin.graph.json have it.');
    expect([await deliver(), inputs]).toEqual([503, []]);
    rmSync(join(dir, "twin.graph.json"));
    await eventually(async () => expect(await deliver()).toBe(202));
    expect(inputs).toEqual([{ n: 1, m: 2 }]);
  });
});
