import { once } from "node:events";
import { serveGraphs } from "@graph/mcp/server";
import { createRuntime, memoryStore } from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { accept, connect, eventually, GENERATIONS, graph, runOf, textOf } from "./support.ts";

const YES = accept({ choice: "yes" });
const ask = (prompt, rest = {}) => ({ type: "human", prompt, next: { yes: [], no: [] }, ...rest });
const WORK = { type: "code" };
const together = (nodes) => graph("g", nodes, { start: Object.keys(nodes) });
const promptOf = ({ message }) => message.split("\n")[0];
const idIn = (text) => /mcp-[\w-]+/.exec(text)[0];

function deferred() {
  let resolve = (_value?) => {};
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

/** The node `work` runs until `finish` is called. */
async function serve(source, store = memoryStore()) {
  const { promise, resolve: finish } = deferred();
  const runtime = createRuntime({ store, handlers: { work: () => promise } });
  const { url, close } = await (await serveGraphs([source], { runtime })).listen({ token: false });
  onTestFinished(() => close().then(() => runtime.close()));
  const choices = async (id) =>
    (await runtime.events(id))
      .filter(({ event }) => event === "answer")
      .map(({ node, value }) => `${node} ${value.choice}`);
  return { url, runtime, finish, choices };
}

describe.each(GENERATIONS)("a client of %s", (generation) => {
  test.each([
    ["at the top", ask("Well?"), 1],
    ["in a child", { type: "graph", nodes: { inner: ask("Well?") } }, 1],
    [
      "in a map",
      {
        type: "map",
        over: [1, 2, 3],
        each: { type: "human", prompt: "{{ item }}?", form: { choice: "string" } },
      },
      3,
    ],
    ["that opens later", ask("Well?", { delay: 0.3 }), 1],
  ])("is asked a question %s while another branch runs", async (_, node, count) => {
    const { url, finish, choices } = await serve(together({ node, work: WORK }));
    const person = vi.fn(() => YES);
    const calling = (await connect(generation, url, { person })).call("g");
    await eventually(async () =>
      expect(await choices(idIn(person.mock.calls[0][0].message))).toHaveLength(count),
    );
    finish("Done.");
    expect(runOf(await calling).status).toBe("ok");
    expect(person).toHaveBeenCalledTimes(count);
  });

  test("is asked again for a field that its choice needs, and not for another choice's", async () => {
    const nodes = {
      ask: ask("Pay?", { form: { iban: "string" }, next: { yes: "paid", no: "kept" } }),
      paid: { type: "output", value: "{{ previous.iban }}" },
      kept: { type: "output", value: "Kept." },
    };
    const { url } = await serve(graph("g", nodes));
    const replies = [accept({ choice: "yes", iban: "" }), accept({ choice: "no" })];
    const person = vi.fn((_form) => replies.shift());
    expect(textOf(await (await connect(generation, url, { person })).call("g"))).toBe("Kept.");
    expect(person.mock.calls[1][0]).toMatchObject({
      message: expect.stringContaining("iban"),
      requestedSchema: { required: ["choice"] },
    });
  });

  test("is asked each of more questions than are shown at once, one time", async () => {
    const each = { type: "human", prompt: "{{ item }}", form: { twice: "integer" } };
    const items = Array.from({ length: 45 }, (_, at) => at);
    const { url } = await serve(graph("g", { all: { type: "map", over: items, each } }));
    const person = vi.fn((form) => accept({ twice: 2 * promptOf(form) }));
    const result = await (await connect(generation, url, { person })).call("g");
    expect(JSON.parse(textOf(result))).toEqual(items.map((item) => ({ twice: 2 * item })));
    expect(person).toHaveBeenCalledTimes(45);
  });

  test.each([
    ["declines", () => ({ action: "decline" })],
    ["dismisses", () => ({ action: "cancel" })],
  ])("that %s one question is still asked the later ones, and get_run asks again", async (_, refuse) => {
    const nodes = { a: ask("A"), b: ask("B", { next: { yes: "c", no: [] } }), c: ask("C") };
    const { url, choices } = await serve(graph("g", nodes, { start: ["a", "b"] }));
    const person = vi.fn((form) => (promptOf(form) === "A" ? refuse() : YES));
    const { call } = await connect(generation, url, { person });
    const paused = await call("g");
    expect(person.mock.calls.map(([form]) => promptOf(form))).toEqual(["A", "B", "C"]);
    expect(await choices(runOf(paused).id)).toEqual(["b yes", "c yes"]);
    expect(textOf(paused)).toContain("get_run asks them");
    person.mockReturnValue(YES);
    expect(runOf(await call("get_run", runOf(paused))).status).toBe("ok");
  });

  test("whose one answer comes too late keeps its other", async () => {
    const { url, runtime, choices } = await serve(
      together({ a: ask("A", { timeout: 1, on_timeout: "no" }), b: ask("B") }),
    );
    const person = async ({ message }) => {
      await eventually(async () => expect((await runtime.get(idIn(message))).waiting).toHaveLength(1));
      return YES;
    };
    const { id, status } = runOf(await (await connect(generation, url, { person })).call("g"));
    expect([status, (await runtime.get(id)).results.a.choice]).toEqual(["ok", "no"]);
    expect(await choices(id)).toContain("b yes");
  });

  test("without forms is told of a question while another branch runs", async () => {
    const { url, runtime, finish } = await serve(together({ node: ask("Well?"), work: WORK }));
    const { call } = await connect(generation, url);
    const told = await call("g", {}, { onprogress() {} });
    expect(textOf(told)).toMatch(/has a question for a person.*Well\?/s);
    expect(textOf(told)).not.toContain("get_run asks");
    await runtime.resume(runOf(told).id, { answer: "yes" });
    finish("Done.");
    expect(runOf(await call("get_run", runOf(told))).status).toBe("ok");
  });

  test("that goes away with a form open leaves the question to the next", async () => {
    const { url, finish } = await serve(together({ node: ask("Well?"), work: WORK }));
    const asked = deferred();
    const person = ({ message }) => new Promise(() => asked.resolve(idIn(message)));
    const first = await connect(generation, url, { person });
    first.call("g").catch(() => {});
    const id = await asked.promise;
    await first.client.close();
    const next = await connect(generation, url, { person: () => finish("Done.") ?? YES });
    expect(runOf(await next.call("get_run", { id })).status).toBe("ok");
  });

  test("learns the id of its run when the store fails, and a bad call spoils no other", async () => {
    const store = memoryStore();
    const { url } = await serve({ ...together({ node: ask("Well?") }), input: { n: "integer" } }, store);
    const person = vi.fn(() => YES);
    const { call } = await connect(generation, url, { person });
    const results = await Promise.all([1, "x", 2].map((n) => call("g", { n })));
    expect(results.map(({ isError = false }) => isError)).toEqual([false, true, false]);
    expect(textOf(results[1])).not.toContain("get_run");

    vi.spyOn(store, "post").mockRejectedValueOnce(new Error("Down."));
    const id = idIn(/get_run with.*/.exec(textOf(await call("g", { n: 3 })))[0]);
    expect(runOf(await call("get_run", { id })).status).toBe("ok");
  });
});

describe("a client of 2025", () => {
  test("has each answer count while other forms are open, and is asked what follows from it", async () => {
    const nodes = { a: ask("A"), b: ask("B", { next: { yes: "c", no: [] } }), c: ask("C") };
    const { url, choices } = await serve(graph("g", nodes, { start: ["a", "b"] }));
    const person = async (form) => {
      if (promptOf(form) === "A")
        await eventually(async () => expect(await choices(idIn(form.message))).toHaveLength(2));
      return YES;
    };
    const { id } = runOf(await (await connect("2025", url, { person })).call("g"));
    expect(await choices(id)).toEqual(["b yes", "c yes", "a yes"]);
  });

  test.each([
    ["times out", { timeout: 1, on_timeout: "no" }, () => {}, "ok"],
    ["is answered elsewhere", {}, (runtime, id) => runtime.resume(id, { answer: "no" }), "ok"],
    ["is cancelled", {}, (runtime, id) => runtime.cancel(id), "cancelled"],
  ])("has a form withdrawn that %s, and gets the result", async (_, rest, meanwhile, status) => {
    const { url, runtime, finish } = await serve(
      graph("g", { node: ask("Well?", { ...rest, next: { yes: [], no: "work" } }), work: WORK }),
    );
    const withdrawn = deferred();
    const person = vi.fn(async ({ message }, signal) => {
      once(signal, "abort").then(withdrawn.resolve).then(finish);
      await meanwhile(runtime, idIn(message));
      return new Promise(() => {});
    });
    expect(runOf(await (await connect("2025", url, { person })).call("g")).status).toBe(status);
    await withdrawn.promise;
    expect(person).toHaveBeenCalledOnce();
  });

  test("is asked any number of questions in turn, and not past a form that it cannot show", async () => {
    const each = { type: "graph", nodes: { inner: ask("Well?") } };
    const { url } = await serve(
      graph("g", { all: { type: "map", over: Array(10).fill(0), max_parallel: 1, each } }),
    );
    const person = vi.fn(() => YES);
    const { call } = await connect("2025", url, { person });
    expect(runOf(await call("g")).status).toBe("ok");
    person.mockClear().mockRejectedValue(new Error("No window."));
    expect(runOf(await call("g")).status).toBe("paused");
    expect(person).toHaveBeenCalledOnce();
  });
});

test("an answer whose process died before the run took it does not strand the run", async () => {
  const store = memoryStore();
  const { url, runtime, choices } = await serve(together({ node: ask("Well?") }), store);
  const { id } = runOf(await (await connect("2026", url)).call("g"));
  const [wait] = (await runtime.get(id)).waiting;
  await store.post(id, { key: wait.id, at: Date.now(), value: { choice: "no" } });
  const { call } = await connect("2026", url, { person: () => YES });
  expect(runOf(await call("get_run", { id })).status).toBe("ok");
  expect(await choices(id)).toEqual(["node no"]);
});

test("an answer that another process cannot verify is refused with the run's id", async () => {
  const [store, source] = [memoryStore(), together({ node: ask("Well?") })];
  const [first, second] = [await serve(source, store), await serve(source, store)];
  const clients = await Promise.all(
    [first, second].map(({ url }) => connect("2026", url, { person: () => YES })),
  );
  const send = ({ client }, params) =>
    client.callTool({ name: "g", arguments: {}, ...params }, { allowInputRequired: true });
  const { requestState, inputRequests } = await send(clients[0], {});
  const refused = await send(clients[1], {
    requestState,
    inputResponses: { [Object.keys(inputRequests)[0]]: YES },
  });
  expect(runOf(await clients[1].call("get_run", { id: idIn(textOf(refused)) })).status).toBe("ok");
  expect(await first.runtime.list()).toHaveLength(1);
});
