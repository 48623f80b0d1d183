import { rmSync, utimesSync } from "node:fs";
import { openaiCompatible } from "@graph/providers";
import { expect, test } from "vitest";
import { openStore } from "../../../plugins/sqlite/test/folders.ts";
import { strictServer } from "../../providers/test/strict/server.ts";
import { Catalog } from "../src/folders/catalog.ts";
import { CHECK, CLERK, linesOf, orders, queue } from "./orders.ts";
import { echo, eventually, Home } from "./support.ts";

const GATE = { type: "human", prompt: "Ship?", next: { yes: "done" } };
const homeWith = (middle: object, texts: string[]) =>
  queue(new Home({ "orders.graph.yaml": orders(middle) }), texts);

async function approve(home: Home): Promise<void> {
  await home.becomes({ state: "waiting" });
  const { run, waiting } = await home.status();
  await home.ask({ Answer: { run, id: waiting[0].id, answer: { choice: "yes" } } });
}

/** Starts a leader, or another in its place, on a store that lasts. */
async function restart(home: Home): Promise<void> {
  await home.leader?.close();
  home.server ??= await strictServer(echo);
  home.configure({ a: CLERK });
  await home.start({ runtime: { store: openStore(home.at("runs.db")) } });
}

test("neither new input, a message nor a changed config voids a graph's question, and each is taken in order", async () => {
  const home = await homeWith(GATE, ["one"]).lead(echo, { a: CLERK });
  await home.becomes({ state: "waiting" });
  const { run } = await home.status();
  home.write("a/in/2.txt", "two");
  await home.becomes({ pending: 2 });
  home.configure({ a: { ...CLERK, history_limit: 5 } });
  await home.ask("ReloadConfig");
  const asked = home.run("three");
  await home.becomes({ state: "waiting", run });
  for (const count of [1, 2, 3]) {
    await approve(home);
    await home.outputs(count);
  }
  expect(await asked).toBe("did three");
  expect([linesOf(home), home.texts("a/out")]).toEqual([
    ["one", "two", "three"],
    ["did one", "did two", "did three"],
  ]);
});

test("a reload lets the command in flight finish, and a shutdown does not wait for one", async () => {
  const line = "cat >> shipped; echo >> shipped; until rm go 2> /dev/null; do sleep 0.05; done";
  const home = await homeWith({ ...CHECK, command: ["sh", "-c", line] }, ["one", "two"]).lead(echo, {
    a: CLERK,
  });
  for (const count of [1, 2]) {
    await eventually(() => expect(linesOf(home, "shipped")).toHaveLength(count));
    for (const history_limit of [5, 6]) {
      home.configure({ a: { ...CLERK, history_limit } });
      await home.ask("ReloadConfig");
    }
    if (count === 1) home.write("go", "");
    expect(await home.outputs(1)).toEqual(["did one"]);
  }
  await home.leader.close();
  expect(linesOf(home, "shipped")).toEqual(["one", "two"]);
});

test("a session's message that is asked again goes on from the node that failed", async () => {
  const home = await homeWith(CHECK, []).lead(echo, { a: CLERK });
  const chat = () =>
    home.ask({ SessionChat: { session_id: "s", model: "a", steps: [{ role: "user", content: "BAD" }] } });
  for (const _ of [1, 2]) await expect(chat()).rejects.toThrow("failed");
  home.write("mended", "");
  expect([(await chat()).text, linesOf(home)]).toEqual(["did BAD", ["BAD"]]);
  await chat();
  expect(linesOf(home)).toEqual(["BAD", "BAD"]);
});

test("an input that is touched before its answer is still one input", async () => {
  const home = await homeWith(GATE, ["one"]).lead(echo, { a: CLERK });
  await home.becomes({ state: "waiting" });
  home.write("a/in/1.txt", "one");
  home.write("a/in/2.txt", "two");
  await home.becomes({ pending: 2 });
  for (const count of [1, 2]) await approve(home).then(() => home.outputs(count));
  expect(linesOf(home)).toEqual(["one", "two"]);
});

test("a graph that takes a history gets the earlier inputs with their answers, and none that failed", async () => {
  const graph = {
    graph: 1,
    input: { task: "string", history: ["any"] },
    nodes: {
      check: CHECK,
      done: { type: "output", value: "{{ input.task }} after {{ size(input.history) }}" },
    },
  };
  const home = queue(new Home({ "orders.graph.yaml": graph }), ["one", "BAD", "two"]);
  await home.lead(echo, { a: CLERK });
  expect(await home.outputs(2)).toEqual(["one after 0", "two after 2"]);
});

test("a bad input is set aside, outlasts the leader, and goes on from where it failed", async () => {
  const home = homeWith(CHECK, ["one", "BAD", "two"]);
  await restart(home);
  expect(await home.outputs(2)).toEqual(["did one", "did two"]);
  await restart(home);
  const setAside = [
    { path: home.at("a/in/2.txt"), problem: expect.stringContaining("code 1"), run: expect.any(String) },
  ];
  expect(await home.status()).toMatchObject({ state: "idle", pending: 0, setAside });
  await expect(home.ask({ Retry: { agent: "a", files: ["1.txt"] } })).rejects.toThrow("is not set aside");

  expect(await home.ask({ Retry: { agent: "a", files: ["2.txt"] } })).toEqual({
    retried: [setAside[0].path],
  });
  await home.becomes({ state: "failed", setAside });
  home.write("mended", "");
  utimesSync(home.at("a/in/2.txt"), new Date(), new Date());
  expect((await home.outputs(3))[2]).toBe("did BAD");
  expect([linesOf(home), (await home.status()).setAside]).toEqual([["one", "BAD", "two"], []]);
});

test("inputs that share a run, as 0.1.0 joined them, are set aside together and go on in that run", async () => {
  const graph = orders({ ...GATE, next: { yes: "check" } });
  const home = queue(new Home({ [CLERK.graph]: { ...graph, nodes: { ...graph.nodes, check: CHECK } } }), [
    "BAD",
    "joined",
    "later",
  ]);
  await restart(home);
  await home.becomes({ state: "waiting", pending: 3 });
  await home.leader.close();
  const catalog = new Catalog(home.at(".graph/agents/state.db"), home.path);
  catalog.setTurn("a", { ...catalog.turn("a"), inputs: catalog.pending("a", 2).map(({ id }) => id) });
  catalog.close();

  await restart(home);
  await approve(home);
  await home.becomes({ pending: 1 });
  await approve(home);
  expect(await home.outputs(1)).toEqual(["did later"]);
  home.write("mended", "");
  expect((await home.ask({ Retry: { agent: "a", files: ["2.txt"] } })).retried).toHaveLength(2);
  await home.becomes({ state: "idle", pending: 0, setAside: [] });
  expect([home.texts("a/out"), linesOf(home)]).toEqual([
    ["did later", "did BAD"],
    ["BAD", "later"],
  ]);
});

test("an input whose run is gone is started again only on request", async () => {
  const home = await homeWith(CHECK, ["BAD"]).lead(echo, { a: CLERK });
  await home.becomes({ state: "failed" });
  await restart(home);
  home.write("mended", "");
  await home.ask("ReloadConfig");
  await home.becomes({ state: "failed", problem: expect.stringContaining("--fresh") });
  expect(linesOf(home)).toEqual(["BAD"]);
  await home.ask({ Retry: { agent: "a", fresh: true } });
  expect([await home.outputs(1), linesOf(home)]).toEqual([["did BAD"], ["BAD", "BAD"]]);
});

test("an input that is set aside can be corrected or removed", async () => {
  const home = await homeWith(CHECK, ["BAD", "BAD too"]).lead(echo, { a: CLERK });
  await home.becomes({ state: "failed", pending: 0 });
  home.write("a/in/1.txt", "good");
  rmSync(home.at("a/in/2.txt"));
  expect(await home.outputs(1)).toEqual(["did good"]);
  await home.becomes({ state: "idle", setAside: [] });
});

test("a broken graph file is no input's fault", async () => {
  const home = await queue(new Home({ "orders.graph.yaml": "nodes: [" }), ["one", "two"]).lead(echo, {
    a: CLERK,
  });
  await home.becomes({ state: "failed", pending: 2, setAside: [] });
  home.write("orders.graph.yaml", orders(CHECK));
  expect(await home.outputs(2)).toEqual(["did one", "did two"]);
});

/** A graph whose model is behind a plugin that fails as `fault` says, and for "BAD". */
function homeWithModel(texts: string[]): Home {
  const ask = { type: "agent", model: "own", prompt: "{{ input.task }}" };
  const rest = { models: { own: { plugin: "./model.mjs", model: "any" } } };
  const home = queue(new Home({ "orders.graph.yaml": orders(ask, rest) }), texts);
  home.write(
    "model.mjs",
    `import { existsSync, readFileSync } from "node:fs";
    const fault = new URL("fault", import.meta.url);
    export default () => ({ apiVersion: 1, name: "own", async *stream({ model, messages }) {
      if (existsSync(fault) && model === "any") throw Object.assign(new Error("Down."), { code: readFileSync(fault, "utf8") });
      if (messages.at(-1).content === "BAD") throw Object.assign(new Error("Crashed."), { code: "server-error" });
      yield { type: "text", text: "OK" };
      yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens: 1 } };
    } });`,
  );
  return home;
}

test.each(["server-error", "overloaded"])(
  "a graph waits out %s in order, also over a restart, and sets aside only what crashes its model",
  async (code) => {
    const home = homeWithModel(["one", "BAD", "two"]);
    home.write("fault", code);
    for (const _ of [1, 2]) {
      await restart(home);
      await home.becomes({ state: "failed", pending: 3, setAside: [] });
    }
    rmSync(home.at("fault"));
    expect(await home.outputs(2)).toEqual(["did one", "did two"]);
    expect(linesOf(home)).toEqual(["one", "BAD", "two"]);
    expect((await home.status()).setAside).toMatchObject([{ path: home.at("a/in/2.txt") }]);
  },
);

test.each(["a stop", "an edit to the graph"])(
  "%s sets aside the input that waits for an outage to end",
  async (cause) => {
    const home = homeWithModel(["one"]);
    home.write("fault", "connection-failed");
    await restart(home);
    await home.becomes({ state: "failed", pending: 1 });
    if (cause === "a stop") expect(await home.ask({ StopAgent: "a" })).toEqual({ stopped: true });
    else home.write("orders.graph.yaml", home.read("orders.graph.yaml").replace('"any"', '"other"'));
    await home.becomes({ pending: 0, setAside: [expect.objectContaining({ path: home.at("a/in/1.txt") })] });
    rmSync(home.at("fault"));
    await home.ask({ Retry: { agent: "a" } });
    expect([await home.outputs(1), linesOf(home)]).toEqual([["did one"], ["one"]]);
  },
);

test("an outage that shows as a timeout in a child graph is waited out", async () => {
  let isDown = true;
  const home = queue(new Home(), ["one", "two"]);
  home.server = await strictServer(() => (isDown ? { http: { status: 502 } } : { text: "OK" }));
  home.write("child.graph.yaml", {
    graph: 1,
    models: { own: { provider: "openai-compatible", model: "any", base_url: `${home.server.url}/v1` } },
    nodes: { ask: { type: "agent", model: "own", prompt: "{{ input.task }}", timeout: "0.4s" } },
  });
  home.write(
    CLERK.graph,
    orders({ type: "graph", file: "./child.graph.yaml", with: { task: "{{ input.task }}" } }),
  );
  home.configure({ a: CLERK });
  await home.start({ runtime: { providers: [openaiCompatible()] } });
  await home.becomes({
    state: "failed",
    pending: 2,
    setAside: [],
    problem: expect.stringContaining("timeout"),
  });
  isDown = false;
  expect([await home.outputs(2), linesOf(home)]).toEqual([
    ["did one", "did two"],
    ["one", "two"],
  ]);
});

test("a chat's graph answers the last message, and not an earlier one that failed", async () => {
  const home = await homeWith(CHECK, []).lead(echo, { a: CLERK });
  const steps = ["BAD", "good"].map((content) => ({ role: "user", content }));
  expect(await home.ask({ Chat: { model: "a", steps, scope: "s" } })).toMatchObject({ text: "did good" });
  expect(linesOf(home)).toEqual(["good"]);
});
