import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { formats } from "@graph/formats";
import { createRuntime, load, memoryStore, ProviderError } from "@graph/runtime";
import { afterEach, describe, expect, test, vi } from "vitest";
import { agent } from "../../formats/test/graphforge/support.ts";
import {
  compareRows,
  findEvaluation,
  listEvaluations,
  openRowRun,
  openSession,
  readEvaluation,
  readResults,
  readStoredRun,
} from "../src/internal.ts";
import { ECHO, graphOf, project, rowsOf, SAME, untilAborted, vendor } from "./vendor.ts";

afterEach(() => vi.unstubAllEnvs());

const ANY = "scores: { any: { if: output != null } }";
const counting = () => vendor(({ count }) => `answer ${count}`);
const outputs = ({ results }) => results.map(({ output, error }) => output ?? error.code);
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

describe("the cache", () => {
  test("pays for nothing the second time, and shows nothing as spent", async () => {
    const [shop, store, { run, folder }] = [vendor(), memoryStore(), project()];
    const first = await run(shop, { store });
    const second = await run(shop, { store });
    expect(first.spent).toEqual({ cost: 0.03, modelCalls: 3, cachedCalls: 0 });
    expect(second.spent).toEqual({ cost: 0, modelCalls: 0, cachedCalls: 3 });
    expect(shop.requests).toHaveLength(3);
    const { latencyMs, nodes } = first.results[0];
    expect(second.results[0]).toMatchObject({
      output: "row 0",
      cost: 0,
      fullCost: 0.01,
      scores: { same: { value: 1 } },
    });
    expect(second.results[0].nodes).toMatchObject({ echo: { cost: nodes.echo.cost, calls: 1 } });
    expect(second.results[0].latencyMs).toBeLessThanOrEqual(latencyMs);

    const { id, runtime } = await openRowRun(folder, second.id, second.results[0].runId);
    expect(await runtime.get(id)).toMatchObject({
      output: "row 0",
      usage: { cost: 0, modelCalls: 0, outputTokens: 0 },
    });
    expect(await runtime.list()).toMatchObject([{ cost: 0, modelCalls: 0 }]);
    const real = createRuntime({ store });
    expect((await real.usage({ by: ["namespace", "graph", "model"] })).rows).toMatchObject([
      { namespace: "evaluations", graph: "it", model: "shop/big", calls: 3, cost: 0.03 },
    ]);
    expect(await real.list()).toEqual([]);
  });

  test("a scripted node adds nothing to what its row's run cost", async () => {
    const graph = `nodes:\n  a: { type: agent, prompt: "{{ input.text }}", next: b }\n  b: { type: agent, prompt: Go on. }`;
    const { run, folder } = project({ graph, keys: `${ANY}\nmock: { a: A scripted answer. }` });
    const { id, results } = await run(vendor());
    const row = await openRowRun(folder, id, results[0].runId);
    const { usage } = await row.runtime.get(row.id);
    expect([usage.cost, usage.isMock]).toEqual([0.01, undefined]);
  });

  test("keeps generated files and transcripts, and pays once for a job that a retry goes on with", async () => {
    const asked = [];
    const studio = {
      apiVersion: 1,
      name: "studio",
      async generate({ prompt, job }) {
        asked.push(job ? "look" : "start");
        if (!job) return { job: prompt };
        if (asked.length === 2) throw new ProviderError("auth-failed", "Not now.");
        return { bytes: new TextEncoder().encode(job), mediaType: "video/mp4" };
      },
      async transcribe({ audio }) {
        asked.push("hear");
        return { text: new TextDecoder().decode(audio.bytes), usage: { seconds: 4 } };
      },
    };
    const text = `graph: 1
input: { text: string }
models: { m: { model: studio/one, price: { per_second: 0.01 } }, free: { model: studio/two, price: { per_second: 0 } } }
nodes:
  film: { type: generate, make: video, model: m, prompt: "{{ input.text }}", retry: 1, next: hear }
  hear: { type: transcribe, model: free }`;
    const { run } = project({ rows: ["rain"], files: { "it.graph.yaml": text } });
    const providers = [studio];
    const [first, second] = [await run(vendor(), { providers }), await run(vendor(), { providers })];
    expect([first, second].flatMap(outputs)).toEqual(["rain", "rain"]);
    expect(asked).toEqual(["start", "look", "look", "hear"]);
    expect(first.spent.cost).toBe(0.04);
    expect(second.spent).toEqual({ cost: 0, modelCalls: 0, cachedCalls: 2 });
    expect(second.results[0].fullCost).toBe(0.04);
  });

  test("pays only for what an edit changed, and prices cached calls anew", async () => {
    const chain = (word) =>
      `nodes:\n  a: { type: agent, prompt: "{{ run.id }} {{ input.text }}", next: b }\n  b: { type: agent, prompt: "${word} {{ results.a }}" }`;
    const [shop, { run, edit }] = [vendor(), project({ graph: chain("one"), keys: ANY })];
    await run(shop);
    edit({
      rows: ["new", ...rowsOf(3)],
      files: { "it.graph.yaml": graphOf(chain("two")).replace("output: 1000", "output: 2000") },
    });
    const { spent, results } = await run(shop);
    expect(spent).toMatchObject({ modelCalls: 5, cachedCalls: 3 });
    expect(results.map(({ fullCost }) => fullCost)).toEqual([0.04, 0.04, 0.04, 0.04]);
  });

  test.each([
    ["model", { keys: `${SAME}\nvariants: { a: { model: small } }` }],
    ["temperature", { graph: ECHO.replace("prompt", "temperature: 1, prompt") }],
    ["max_tokens", { graph: ECHO.replace("prompt", "max_tokens: 50, prompt") }],
    [
      "options",
      { files: { "it.graph.yaml": graphOf(ECHO).replace("shop/big,", "shop/big, options: { seed: 1 },") } },
    ],
    [
      "base_url",
      {
        files: {
          "it.graph.yaml": graphOf(ECHO).replace("shop/big,", 'shop/big, base_url: "http://127.0.0.1:9",'),
        },
      },
    ],
    ["address from the provider's settings", {}, "http://127.0.0.1:9"],
  ])("asks again for another %s", async (_, changes, address = undefined) => {
    const { run, edit } = project();
    await run(vendor());
    edit(changes);
    expect((await run(vendor(undefined, address))).spent).toMatchObject({ modelCalls: 3, cachedCalls: 0 });
  });

  test("keeps votes and repeats apart, and gives each its own answer again", async () => {
    const graph = `nodes:
  votes: { type: map, over: "{{ [1, 2, 3, 4, 5] }}", max_items: 5, each: { type: agent, prompt: "{{ input.text }}" } }`;
    const [shop, { run }] = [counting(), project({ graph, rows: ["x"], keys: `${ANY}\nrepeat: 2` })];
    const first = await run(shop);
    expect(new Set(outputs(first).flat()).size).toBe(10);
    expect(outputs(await run(shop))).toEqual(outputs(first));
    expect(shop.requests).toHaveLength(10);
  });

  test("gives parallel nodes their own answers again when they ask in another order", async () => {
    const graph = (first) => `nodes:
  go: { type: transform, value: "1", next: [a, b] }
  a: { type: agent, prompt: vote, delay: ${first === "a" ? 1 : 2}s, next: both }
  b: { type: agent, prompt: vote, delay: ${first === "a" ? 2 : 1}s, next: both }
  both: { type: agent, join: all, prompt: "{{ results.a }} {{ results.b }}" }`;
    const [shop, { run, edit }] = [counting(), project({ graph: graph("a"), rows: ["x"], keys: ANY })];
    await run(shop);
    edit({ graph: graph("b") });
    expect((await run(shop)).spent).toMatchObject({ modelCalls: 0, cachedCalls: 3 });
  });

  test("gives a retry another answer than the bad one, and caches no error", async () => {
    const graph =
      "nodes: { pick: { type: agent, prompt: go, repairs: 0, retry: { count: 2, delay: 1h }, output: { n: integer } } }";
    const shop = vendor(({ count }) => {
      if (count === 1) throw new ProviderError("model-failed", "Down.", { unbilled: true });
      return count === 2 ? "no JSON" : { n: count };
    });
    const { run } = project({ graph, rows: ["x"], keys: ANY });
    expect(outputs(await run(shop))).toEqual([{ n: 3 }]);
    expect(await run(shop)).toMatchObject({
      results: [{ output: { n: 3 } }],
      spent: { modelCalls: 0, cachedCalls: 2 },
    });
  });

  test("lets variants that ask the same at once share one call, also when the first fails", async () => {
    const keys = `${SAME}\nvariants: { a: {}, b: {}, c: {} }`;
    const shop = vendor(async ({ prompt, count }) => {
      await sleep(10);
      if (count === 1) throw new ProviderError("model-failed", "Down.", { unbilled: true });
      return prompt;
    });
    const { results, spent } = await project({ keys, rows: ["x"] }).run(shop);
    expect(outputs({ results }).sort()).toEqual(["model-failed", "x", "x"]);
    expect(spent).toEqual({ cost: 0.01, modelCalls: 2, cachedCalls: 1 });
  });

  test("hits through tool calls, and needs no key and keeps none", async () => {
    const key = "sk-live-0123456789abcdefghij";
    const graph = graphOf(`tools: { look: { run: ./look.mjs#look } }
nodes: { ask: { type: agent, prompt: "{{ input.text }}", tools: [look] } }`).replace(
      "shop/big,",
      "shop/big, api_key_env: SHOP_KEY,",
    );
    const shop = vendor(({ messages, apiKey }) =>
      messages.length === 1
        ? { $calls: [{ name: "look", args: {} }] }
        : `${messages.at(-1).content} ${apiKey}`,
    );
    const { run, edit, folder } = project({
      rows: ["x"],
      keys: `${ANY}\ntools: { look: found }`,
      files: { "it.graph.yaml": graph, "look.mjs": "export const look = () => 1;" },
    });
    vi.stubEnv("SHOP_KEY", key);
    expect((await run(shop)).results[0].output).toMatch(/^found \$\{SHOP_KEY}$/);
    for (const file of filesIn(folder)) expect(readFileSync(file, "utf8")).not.toContain(key);
    vi.unstubAllEnvs();
    edit({ rows: ["x", "y"] });
    const { results, spent } = await run(shop);
    expect(spent).toEqual({ cost: 0, modelCalls: 0, cachedCalls: 2 });
    expect(results.map(({ error }) => error?.code)).toEqual([undefined, "missing-env"]);
  });

  test.each([
    ["max_model_calls: 2", 10],
    ["max_cost: 0.05", 20],
    ["max_cost: 0.05", 40],
  ])("ends a graph with %s as it would with no cache", async (limit, $tokens) => {
    const chain =
      "nodes:\n  a: { type: agent, prompt: a, next: b }\n  b: { type: agent, prompt: b, next: c }\n  c: { type: agent, prompt: c }";
    const [shop, { run, edit }] = [
      vendor(() => ({ $tokens, $value: "ok" })),
      project({ graph: chain, rows: ["x"], keys: ANY }),
    ];
    await run(shop);
    edit({ graph: `limits: { ${limit} }\n${chain}` });
    const [cached, fresh] = [await run(shop), await run(shop, { cache: false })];
    expect(cached).toMatchObject({ spent: { modelCalls: 0 }, isIncomplete: false });
    expect(fresh.results[0].error.code).toBe("budget-exceeded");
    const { error, fullCost } = fresh.results[0];
    expect(cached.results[0]).toMatchObject({ error, fullCost });
  });

  test("shows expressions the cost that the run would have had", async () => {
    const graph =
      'nodes:\n  a: { type: agent, prompt: a, next: b }\n  b: { type: transform, value: "{{ run.cost }}" }';
    const [shop, { run }] = [vendor(), project({ graph, rows: ["x"], keys: ANY })];
    expect([outputs(await run(shop)), outputs(await run(shop))]).toEqual([[0.01], [0.01]]);
  });

  test("skips a cached call's time, and still counts it, also beyond max_parallel", async () => {
    const graph = `limits: { max_parallel: 2 }
nodes: { all: { type: map, over: "{{ [1, 2, 3, 4] }}", max_items: 4, each: { type: agent, prompt: "{{ item }}" } } }`;
    const [shop, { run, folder }] = [vendor(), project({ graph, rows: ["x"], keys: ANY })];
    await run(shop);
    for (const file of filesIn(join(folder, "cache")))
      writeFileSync(file, readFileSync(file, "utf8").replace(/"ms":\d+/, '"ms":60000'));
    expect(Math.floor((await run(shop)).results[0].latencyMs / 60_000)).toBe(2);
  });

  test("is neither read nor written when it is off", async () => {
    const [shop, { run, folder }] = [
      vendor(),
      project({ rows: ["x", "x"], keys: `${SAME}\nvariants: { a: {}, b: {} }` }),
    ];
    expect((await run(shop, { cache: false })).spent).toMatchObject({ modelCalls: 4, cachedCalls: 0 });
    expect(filesIn(folder).filter((file) => /cache|replies/.test(file))).toEqual([]);
    expect((await run(shop)).spent).toMatchObject({ modelCalls: 1, cachedCalls: 3 });
    expect((await run(shop, { cache: false })).spent).toMatchObject({ modelCalls: 4, cachedCalls: 0 });
  });

  test("asks again for a damaged entry, and drops those that were long unused", async () => {
    const [shop, { run, edit, folder }] = [vendor(), project()];
    await run(shop);
    const entries = () => filesIn(join(folder, "cache")).filter((file) => !file.endsWith("swept"));
    writeFileSync(entries()[0], '{"vers');
    expect((await run(shop)).spent.modelCalls).toBe(1);
    for (const file of filesIn(join(folder, "cache"))) utimesSync(file, 1, 1);
    edit({ rows: rowsOf(1) });
    await run(shop);
    expect(entries()).toHaveLength(1);
  });
});

describe("limits", () => {
  const JUDGED = 'scores: { fine: { judge: "Fine? {{ output }}" } }';
  const judging = (answer) =>
    vendor((asked) => (asked.output ? { reason: "It is.", choice: "yes" } : answer(asked)));

  test.each([0.02, 0.1, 0.35, 0.9])("keep the vendor's bill within $%d, judges included", async (most) => {
    const shop = judging(async ({ prompt, count }) =>
      sleep(count % 3, { $value: prompt, $tokens: 10 + ((count * 37) % 90) }),
    );
    const keys = `${JUDGED}\nconcurrency: 8\nlimits: { max_cost: ${most} }`;
    const graph = most > 0.1 ? ECHO.replace("prompt", "max_tokens: 100, prompt") : ECHO;
    const { results, spent, isIncomplete } = await project({ graph, keys, rows: rowsOf(24) }).run(shop);
    expect(shop.bill).toBeLessThanOrEqual(most + 1e-9);
    expect(shop.bill).toBeGreaterThan(most / 2);
    expect(spent.cost).toBeCloseTo(shop.bill, 9);
    expect(isIncomplete).toBe(true);
    expect(results).toHaveLength(24);
    for (const result of results.filter(({ error }) => error))
      expect(result).toMatchObject({
        error: { code: "budget-exceeded" },
        isStopped: true,
        scores: { fine: { value: 0 } },
      });
  });

  test("stop the variants alike, and leave cached rows alone", async () => {
    const keys = `${SAME}\nvariants: { a: {}, b: { model: small } }\nlimits: { max_model_calls: 10 }`;
    const [shop, { run, folder }] = [vendor(), project({ keys, rows: rowsOf(10) })];
    const done = ({ results }) =>
      ["a", "b"].map((name) => results.filter(({ variant, error }) => variant === name && !error).length);
    const first = await run(shop);
    expect(shop.requests).toHaveLength(10);
    for (const count of done(first)) expect(Math.abs(count - 5)).toBeLessThanOrEqual(2);
    expect(findEvaluation(folder, first.id)).toMatchObject({ status: "ended", isIncomplete: true });
    const second = await run(shop);
    expect([done(second), second.isIncomplete, shop.requests.length]).toEqual([[10, 10], false, 20]);
  });

  test("do not cache an answer that they cut, and cache a whole one under the limit that the graph asked", async () => {
    const shop = vendor(({ prompt }) => ({ $value: prompt, $tokens: prompt === "long" ? 500 : 10 }));
    const keys = `${SAME}\nconcurrency: 1`;
    const { run, edit } = project({ keys: `${keys}\nlimits: { max_cost: 0.1 }`, rows: ["short", "long"] });
    expect(await run(shop)).toMatchObject({
      isIncomplete: true,
      results: [{ output: "short" }, { isStopped: true }],
    });
    expect(shop.requests.map(({ maxTokens }) => maxTokens)).toEqual([100, 90]);
    edit({ keys });
    expect(await run(shop)).toMatchObject({
      spent: { modelCalls: 1, cachedCalls: 1 },
      results: [{}, { output: "long" }],
    });
  });

  test("fail a row that they stopped, though its graph goes on without the call", async () => {
    const graph =
      'nodes:\n  a: { type: agent, prompt: "{{ input.text }}", on_failure: { next: b } }\n  b: { type: transform, value: "{{ input.text }}" }';
    const keys = `${SAME}\nconcurrency: 1\nlimits: { max_model_calls: 1 }`;
    expect(outputs(await project({ graph, keys, rows: ["x", "y"] }).run(vendor()))).toEqual([
      "x",
      "budget-exceeded",
    ]);
  });

  test.each([
    ["a later variant", `${SAME}\nvariants: { a: {}, b: { model: free } }`],
    ["a judge", 'scores: { fine: { judge: "Fine? {{ output }}", model: free } }'],
  ])("refuse the unpriced model of %s before anything is spent", async (_, keys) => {
    const [shop, { run, edit, folder }] = [
      judging(({ prompt }) => prompt),
      project({ keys: `${keys}\nlimits: { max_cost: 1 }` }),
    ];
    await expect(run(shop)).rejects.toMatchObject({ code: "unpriced-model" });
    expect([shop.requests, existsSync(folder)]).toEqual([[], false]);
    edit({ keys: `${keys}\nlimits: { max_model_calls: 99 }` });
    expect(await run(shop)).toMatchObject({ spent: { cost: null }, isIncomplete: false });
  });

  test("send nothing more once a reply has no price", async () => {
    const shop = vendor(({ prompt }) => ({ $value: prompt, $tier: "priority" }));
    const keys = `${SAME}\nconcurrency: 1\nlimits: { max_cost: 100 }`;
    expect(outputs(await project({ keys }).run(shop))).toEqual([
      "unpriced-model",
      "budget-exceeded",
      "budget-exceeded",
    ]);
  });

  test("wait out a rate limit in real time, and count the call once", async () => {
    const times = [];
    const shop = vendor(({ prompt, count }) => {
      times.push(performance.now());
      if (count === 1)
        throw new ProviderError("rate-limited", "Slow down.", { retryable: true, retryAfterMs: 60 });
      return prompt;
    });
    const keys = `${SAME}\nlimits: { max_model_calls: 1 }`;
    expect(await project({ keys, rows: ["x"] }).run(shop)).toMatchObject({
      results: [{ output: "x" }],
      spent: { modelCalls: 1 },
    });
    expect(times[1] - times[0]).toBeGreaterThan(50);
  });
});

describe("scripts", () => {
  const PAY = { "pay.mjs": 'export function pay() { throw new Error("It really ran."); }' };
  const paying = () =>
    vendor(({ messages }) =>
      messages.length === 1 ? { $calls: [{ name: "pay", args: {} }] } : messages.at(-1).content,
    );

  test("approve nothing by themselves, and name the key to add", async () => {
    const graph =
      "tools: { pay: { run: ./pay.mjs#pay, approve: true } }\nnodes: { agent: { type: agent, prompt: go, tools: [pay] } }";
    const { run, edit } = project({ graph, keys: ANY, rows: ["x"], files: PAY });
    const { error } = (await run(paying())).results[0];
    expect(error).toEqual({
      code: "unscripted-wait",
      message: expect.stringContaining("answers: { agent: approve or reject }"),
    });
    edit({ keys: `${ANY}\nanswers: { agent: approve }` });
    expect((await run(paying())).results).toMatchObject([{ output: "(pay)", placeholders: ["pay"] }]);
    edit({ keys: `${ANY}\nanswers: { agent: approve }\ntools: { pay: "paid {{ row.text }}" }` });
    const [result] = (await run(paying())).results;
    expect([result.output, result.placeholders]).toEqual(["paid x", undefined]);
    edit({ keys: `${ANY}\nanswers: { agent: approve }\nlive: [pay]` });
    expect(outputs(await run(paying()))).toEqual([expect.stringContaining("It really ran.")]);
  });

  test("refuse a misspelt column before anything is spent", async () => {
    const shop = vendor();
    const { run } = project({ keys: `${ANY}\nmock: { echo: "{{ row.txet }}" }` });
    await expect(run(shop)).rejects.toThrow(/txet.*Did you mean "text"/s);
  });

  test.each([
    [
      "answers",
      "wait: { type: human, prompt: Sure?, form: { sure: boolean }, timeout: 1s }",
      "{ wait: { sure: true } }",
    ],
    ["pauses", 'wait: { type: transform, value: "1", pause: before }', "{ wait: continue }"],
    ["mock", "wait: { type: receive, signal: paid, timeout: 1h }", "{ wait: { sum: 1 } }"],
  ])("need %s for a wait", async (key, node, value) => {
    const { run, edit } = project({ graph: `nodes:\n  ${node}`, keys: ANY, rows: ["x"] });
    expect((await run(vendor())).results[0].error).toMatchObject({
      code: "unscripted-wait",
      message: expect.stringContaining(`${key}: { wait: `),
    });
    edit({ keys: `${ANY}\n${key}: ${value}` });
    expect((await run(vendor())).results[0].error).toBeUndefined();
  });

  test("answer for the nodes that they name, and leave the others their models", async () => {
    const graph = `nodes:
  a: { type: agent, prompt: first, next: list }
  list: { type: command, command: [no-such-program], delay: 2d, next: b }
  b: { type: agent, prompt: "{{ results.a }}!" }`;
    const shop = vendor();
    const { results } = await project({ graph, keys: `${ANY}\nmock: { a: scripted }`, rows: ["x"] }).run(
      shop,
    );
    expect(results).toMatchObject([
      { output: "scripted!", modelCalls: 1, cost: 0.01, fullCost: 0.01, placeholders: ["list"] },
    ]);
  });

  test("leave a real call its timeout, and no more", async () => {
    const shop = vendor(({ prompt, signal }) =>
      prompt === "hang" ? untilAborted(signal) : sleep(30, prompt),
    );
    const graph = (timeout) => ECHO.replace("prompt", `timeout: ${timeout}, prompt`);
    expect(outputs(await project({ graph: graph("50ms"), rows: ["hang"] }).run(shop))).toEqual(["timeout"]);
    expect(outputs(await project({ graph: graph("1h"), rows: ["slow"] }).run(shop))).toEqual(["slow"]);
    expect(outputs(await project({ keys: `${SAME}\ntimeout: 50ms`, rows: ["hang"] }).run(shop))).toEqual([
      "timeout",
    ]);
  });

  test("give each row its own memory and thread, and leave the real ones alone", async () => {
    const graph = `state: { seen: { type: string, scope: thread, default: "" } }
nodes:
  note: { type: transform, value: "{{ memory.last }} {{ state.seen }} {{ input.text }}", remember: { key: last }, set: { seen: "{{ input.text }}" } }`;
    const keys = `${ANY}\nconcurrency: 1\nmemory: { last: old }\nthread: { seen: before }`;
    const [store, { run, dir, folder }] = [memoryStore(), project({ graph, keys, rows: ["x", "y"] })];
    const real = createRuntime({ store });
    const turn = async (text) =>
      (await real.run(join(dir, "it.graph.yaml"), { text }, { thread: "test" })).output;
    const first = await turn("real");
    const { id, results } = await run(vendor(), { store });
    expect(outputs({ results })).toEqual(["old before x", "old before y"]);
    expect(await turn("again")).toBe(`${first} real again`);
    const copy = await openRowRun(folder, id, results[1].runId);
    expect(await copy.runtime.get(copy.id, { upTo: 1 })).toMatchObject({ state: { seen: "before" } });
  });

  test("leave nothing for a host, the Inbox or a resume", async () => {
    const graph =
      "nodes:\n  a: { type: agent, prompt: go, next: wait }\n  wait: { type: human, prompt: Sure?, form: { sure: boolean } }";
    const [store, { run, folder }] = [memoryStore(), project({ graph, keys: ANY, rows: ["x"] })];
    const { id, results } = await run(vendor(), { store });
    expect(await store.list()).toEqual([]);
    const copy = await openRowRun(folder, id, results[0].runId);
    expect((await copy.runtime.get(copy.id)).status).toBe("paused");
    await expect(
      createRuntime({ store: copy.store }).resume(copy.id, { answer: { sure: true } }),
    ).rejects.toMatchObject({ code: "missing-executor" });
  });

  test("call the models in a graph tool, and check their prices first", async () => {
    const graph = `limits: { max_seconds: 3600 }
tools: { help: { graph: ./help.graph.yaml, description: Helps. } }
nodes: { lead: { type: agent, prompt: lead, tools: [help] } }`;
    const shop = vendor(({ prompt, messages }) => {
      if (prompt !== "lead") return sleep(10, "helped");
      return messages.length === 1
        ? { $calls: [{ name: "help", args: { text: "x" } }] }
        : messages.at(-1).content;
    });
    const keys = `${ANY}\nlimits: { max_cost: 1 }`;
    const helper = (model) => ({
      "help.graph.yaml": graphOf(ECHO.replace("prompt", `model: ${model}, prompt`)),
    });
    const { run, edit } = project({ graph, keys, rows: ["x"], files: helper("free") });
    await expect(run(shop)).rejects.toMatchObject({ code: "unpriced-model" });
    edit({ files: helper("small") });
    expect((await run(shop)).results).toMatchObject([{ output: "helped", modelCalls: 3, cost: 0.021 }]);
    expect((await run(shop)).results).toMatchObject([{ output: "helped", cachedCalls: 3 }]);
  });

  test("stand in for the effects within a graph tool, and for the whole of a scripted one", async () => {
    const graph = `tools: { help: { graph: ./help.graph.yaml, description: Helps. } }
nodes: { lead: { type: agent, prompt: lead, tools: [help] } }`;
    const helper = graphOf(`tools: { pay: { run: ./pay.mjs#pay } }
nodes:
  ask: { type: human, prompt: Pay?, next: { go: shell, stop: [] } }
  shell: { type: command, command: [sh, -c, "exit 3"], next: payer }
  payer: { type: agent, prompt: pay, tools: [pay] }`);
    const shop = () =>
      vendor(({ prompt, messages }) =>
        messages.length > 1
          ? messages.at(-1).content
          : {
              $calls: [prompt === "lead" ? { name: "help", args: { text: "x" } } : { name: "pay", args: {} }],
            },
      );
    const files = { ...PAY, "help.graph.yaml": helper };
    const { run, edit } = project({ graph, keys: ANY, rows: ["x"], files });
    expect((await run(shop())).results[0].error.message).toContain("answers: { lead/help/ask: go or stop }");
    const keys = `${ANY}\nanswers: { lead/help/ask: go }`;
    edit({ keys });
    expect((await run(shop())).results).toMatchObject([
      { output: "(pay)", placeholders: ["lead/help/shell", "pay"] },
    ]);
    edit({ keys: `${keys}\ntools: { pay: paid }` });
    expect(outputs(await run(shop()))).toEqual(["paid"]);
    edit({ keys: `${keys}\nlive: [pay]` });
    expect(outputs(await run(shop()))).toEqual([expect.stringContaining("It really ran.")]);
    edit({ keys: `${ANY}\ntools: { help: scripted }` });
    expect(outputs(await run(shop()))).toEqual(["scripted"]);
  });

  test("find a missing module before anything is spent", async () => {
    const graph =
      "nodes:\n  a: { type: agent, prompt: go, next: b }\n  b: { type: code, run: ./code.mjs#absent }";
    const [shop, { run, edit }] = [
      vendor(),
      project({ graph, keys: ANY, files: { "code.mjs": "export const other = () => 1;" } }),
    ];
    await expect(run(shop)).rejects.toThrow(/absent/);
    expect(shop.requests).toEqual([]);
    edit({ keys: `${ANY}\nmock: { b: 7 }` });
    expect(outputs(await run(shop))).toEqual([7, 7, 7]);
  });
});

describe("other kinds of graph", () => {
  const named = (file, more = "") =>
    `graph: ./${file}\n${ANY}\nvariants: { a: { model: shop/big } }\n${more}`;

  test("graph_looper's nodes call their model, unless they are scripted", async () => {
    const loop = `name: loop
nodes:
  - { id: start, type: input }
  - { id: draft, type: agent, prompt: "Draft {{ input }}" }
  - { id: polish, type: agent, prompt: "Polish {{ input }}" }
  - { id: end, type: output }
edges: [{ from: start, to: draft }, { from: draft, to: polish }, { from: polish, to: end }]`;
    const keys = named("loop.yaml", 'input: "{{ row.text }}"');
    const [shop, { run, edit }] = [counting(), project({ keys, rows: ["x"], files: { "loop.yaml": loop } })];
    expect(await run(shop)).toMatchObject({ results: [{ output: "answer 2" }], spent: { modelCalls: 2 } });
    expect((await run(shop)).spent).toMatchObject({ modelCalls: 0, cachedCalls: 2 });
    edit({ keys: `${keys}\nmock: { draft: scripted }` });
    expect((await run(shop)).spent).toMatchObject({ modelCalls: 1, cachedCalls: 0 });
    expect(shop.requests.at(-1).messages.at(-1).content).toContain("scripted");
  });

  test("GraphForge's chains do too", async () => {
    const ask = "async (state, { chains }) => ({ answer: await chains.a.invoke(state.text) })";
    const files = agent({
      fields: { text: "str", answer: "Any" },
      nodes: { ask: { code: ask, chains: ["a"] } },
      chains: { a: { llm: "gpt" } },
      edges: ["START ask"],
    });
    const [shop, { run }] = [counting(), project({ keys: named("agent.yaml"), rows: ["x"], files })];
    expect(JSON.stringify(outputs(await run(shop)))).toContain("answer 1");
    expect((await run(shop)).spent).toMatchObject({ modelCalls: 0, cachedCalls: 1 });
  });

  test("Loop Designer's do too", async () => {
    const nodes = {
      a: { primitive: "prompt", config: { text: "Be brief." } },
      draft: { primitive: "act", config: { task: "write" } },
    };
    const files = { "loop.json": JSON.stringify({ nodes, edges: [{ from: "a", to: "draft" }] }) };
    const keys = named("loop.json", 'input: "{{ row.text }}"');
    const [shop, { run, edit, folder }] = [
      vendor(({ output }) => (output ? { intent: "x" } : "answer 1")),
      project({ keys, rows: ["x"], files }),
    ];
    expect(JSON.stringify(outputs(await run(shop)))).toContain("answer 1");
    const { id, spent, results } = await run(shop);
    expect(spent).toMatchObject({ modelCalls: 0, cachedCalls: 2 });
    const copy = await openRowRun(folder, id, results[0].runId, { formats });
    expect((await copy.runtime.get(copy.id)).output).toEqual(results[0].output);
    edit({ keys: `${keys}\nmock: { act: scripted }` });
    expect(JSON.stringify(outputs(await run(shop)))).toContain("scripted");
  });
});

describe("scores", () => {
  test("take booleans, numbers and reasons, and count anything else as an error", async () => {
    const gives = {
      yes: "true",
      half: "0.5",
      told: "({ score: 0.25, reason: [row.text, input.text, output].join() })",
      above: "2",
      nan: "NaN",
      text: '"1"',
      nothing: "undefined",
      fails: "row.absent.x",
      changes: "(row.text = 1)",
      after: 'row.text === "x"',
    };
    const module = Object.entries(gives).map(
      ([name, value]) => `export const ${name} = async ({ row, input, output }) => ${value};`,
    );
    const own = Object.keys(gives).map((name) => `  ${name}: { run: ./score.mjs#${name} }`);
    const keys = [
      "scores:",
      ...own,
      "  share: { if: size(output) / 4 }",
      "  large: { if: size(output) * 4 }",
    ].join("\n");
    const [{ scores, error }] = (
      await project({ keys, rows: ["x"], files: { "score.mjs": module.join("\n") } }).run(vendor())
    ).results;
    const wrong = (reason) => ({ value: 0, isError: true, reason: expect.stringContaining(reason) });
    expect(error).toBeUndefined();
    expect(scores).toEqual({
      yes: { value: 1 },
      half: { value: 0.5 },
      told: { value: 0.25, reason: "x,x,x" },
      above: wrong("gave 2"),
      nan: wrong("NaN"),
      text: wrong("must give"),
      nothing: wrong("must give"),
      fails: wrong("undefined"),
      changes: { value: 1 },
      after: { value: 1 },
      share: { value: 0.25 },
      large: wrong("gave 4"),
    });
  });

  test("have one cached judge for all variants, which reads the output as text", async () => {
    const shop = vendor(({ prompt, output, messages }) => {
      if (!output) return prompt;
      return messages[0].content.includes("broken")
        ? "?"
        : { reason: prompt, choice: prompt.includes("bad") ? "no" : "yes" };
    });
    const keys = 'scores: { fine: { judge: "Fine? {{ output }}" } }\nvariants: { a: { model: small } }';
    const { run } = project({ keys, rows: ["{{ 1 + 1 }}", "bad", "broken"] });
    const { results } = await run(shop);
    expect(results.map(({ scores }) => scores.fine)).toEqual([
      { value: 1, reason: "Fine? {{ 1 + 1 }}" },
      { value: 0, reason: "Fine? bad" },
      {
        value: 0,
        reason: expect.stringContaining("The judge failed"),
        isError: true,
        code: "invalid-output",
      },
    ]);
    expect(results[0]).toMatchObject({ cost: 0.011, fullCost: 0.001, modelCalls: 2 });
    expect(new Set(shop.requests.filter(({ output }) => output).map(({ model }) => model))).toEqual(
      new Set(["big"]),
    );
    expect((await run(shop)).spent.modelCalls).toBe(0);
  });
});

describe("an evaluation that was stopped", () => {
  /** Answers four calls, and stops the evaluation while the next two are in flight. */
  async function stopped(setting, options) {
    const [controller, made] = [new AbortController(), project({ rows: rowsOf(8), ...setting })];
    const shop = vendor(({ prompt, count, signal }) => {
      if (count === 6) setImmediate(() => controller.abort(new Error("Stopped.")));
      return count === 5 || count === 6 ? untilAborted(signal) : prompt;
    });
    await expect(made.run(shop, { ...options, signal: controller.signal })).rejects.toThrow("Stopped.");
    return { ...made, shop };
  }

  test.each([true, false])("goes on, with the cache %s, and gives no stale result", async (cache) => {
    const { run, edit, shop, folder } = await stopped({ keys: `${SAME}\nconcurrency: 2` }, { cache });
    expect(listEvaluations(folder)).toMatchObject([{ status: "stopped" }]);
    edit({ rows: ["new", ...rowsOf(8)], keys: "scores: { same: { if: output != row.text } }" });
    const { id, spent, earlier, results } = await run(shop, { cache });
    expect([spent.modelCalls, spent.cachedCalls, earlier.modelCalls]).toEqual([5, 4, 6]);
    expect(results.map(({ scores }) => scores.same.value)).toEqual(Array(9).fill(0));
    expect(listEvaluations(folder)).toMatchObject([{ id, status: "ended" }]);
    expect(await readResults(folder, id)).toHaveLength(9);
  });

  test("counts what it had sent against its limits, the lost calls at their worst", async () => {
    const store = memoryStore();
    const setting = {
      graph: ECHO.replace("prompt", "max_tokens: 20, prompt"),
      keys: `${SAME}\nconcurrency: 2\nlimits: { max_cost: 0.1 }`,
    };
    const { run, shop } = await stopped(setting, { store });
    expect(await run(shop, { store })).toMatchObject({ isIncomplete: true, spent: { modelCalls: 1 } });
    expect(await store.usage()).toMatchObject([
      { calls: 7, cost: expect.closeTo(0.05), unreported: expect.closeTo(0.04) },
    ]);
  });

  test.each(["create", "append", "remove"])(
    "books its usage once if the store fails at %s",
    async (method) => {
      const [store, shop, { run }] = [memoryStore(), vendor(), project()];
      const own = store[method].bind(store);
      vi.spyOn(store, method).mockImplementationOnce((...args) => {
        const given = own(...args);
        if (method === "create") store.release(given);
        throw new Error("No connection.");
      });
      await expect(run(shop, { store })).rejects.toThrow("No connection.");
      await run(shop, { store });
      expect(await store.usage()).toMatchObject([{ calls: 3, cost: expect.closeTo(0.03) }]);
      expect(await store.list()).toEqual([]);
    },
  );

  test("does not wait for a score that never returns", async () => {
    const controller = new AbortController();
    vi.stubGlobal("stopIt", () => controller.abort(new Error("Stopped.")));
    const files = { "score.mjs": "export const hang = () => new Promise(() => stopIt());" };
    const { run } = project({ keys: "scores: { own: { run: ./score.mjs#hang } }", files });
    await expect(run(vendor(), { signal: controller.signal })).rejects.toThrow("Stopped.");
    vi.unstubAllGlobals();
  });
});

describe("stored evaluations", () => {
  test("keep two at once apart, and only the last five of a file", async () => {
    const [shop, { run, folder, dir }] = [vendor(({ prompt }) => sleep(5, prompt)), project()];
    const both = await Promise.all([run(shop), run(shop)]);
    expect(both.map(outputs)).toEqual([rowsOf(3), rowsOf(3)]);
    for (const { id } of both) expect(await readResults(folder, id)).toHaveLength(3);
    const ids = [];
    for (let time = 0; time < 5; time++) ids.unshift((await run(shop)).id);
    expect(listEvaluations(folder).map(({ id }) => id)).toEqual(ids);
    expect(readdirSync(folder)).toHaveLength(6);
    expect(readFileSync(join(dir, ".graph", ".gitignore"), "utf8")).toBe("*\n");
  });

  test("give rows with their outputs, and refuse what they do not have", async () => {
    const long = "long ".repeat(20_000);
    const { run, folder } = project({ keys: `${SAME}\nvariants: { a: {}, b: { model: small } }` });
    const { id } = await run(vendor(({ model, prompt }) => (model === "big" ? prompt : long)));
    const results = await readResults(folder, id);
    expect(await compareRows(folder, id, results.slice(2, 4))).toMatchObject([
      {
        row: 1,
        values: { text: "row 1" },
        results: [
          { variant: "a", output: "row 1" },
          { variant: "b", output: long },
        ],
      },
    ]);
    const copy = await openRowRun(folder, id, results[1].runId);
    expect((await copy.runtime.get(copy.id)).output).toBe(long);
    for (const runId of ["1-5", "0-999999999", "x"])
      await expect(readStoredRun(folder, id, runId)).rejects.toMatchObject({ code: "unknown-run" });
    expect(() => findEvaluation(folder, "..")).toThrow("There is no evaluation");
    const header = join(folder, id, "evaluation.json");
    writeFileSync(header, readFileSync(header, "utf8").replace('"version":1', '"version":2'));
    expect(() => findEvaluation(folder, id)).toThrow("Upgrade Graph");
  });

  test("let a search ask a model and read exchanges under the same limits, and keep nothing of it", async () => {
    const [shop, { file, folder }] = [
      counting(),
      project({ keys: `${ANY}\nlimits: { max_model_calls: 3 }`, rows: ["x"] }),
    ];
    const options = { providers: [shop.provider], folder, purpose: "tune" };
    const evaluation = await readEvaluation(file, options);
    const session = await openSession(evaluation, options);
    const exchanges = [];
    for await (const { runId } of session.run(evaluation.variants[0], evaluation.rows))
      exchanges.push(await session.exchanges(runId));
    expect(exchanges).toEqual([[{ node: "echo", prompt: "x", answer: "answer 1" }]]);
    const graph = await load(graphOf(ECHO));
    const ask = (sample) => session.ask(graph, { text: "y" }, { sample });
    expect([await ask(0), await ask(0), await ask(1)]).toEqual(["answer 2", "answer 2", "answer 3"]);
    await expect(ask(2)).rejects.toMatchObject({ code: "budget-exceeded" });
    await session.close();
    expect(readdirSync(folder)).toEqual(["cache"]);
  });
});

test("a row names media by a path from its data, and a changed file is asked about again", async () => {
  const graph = graphOf('nodes: { look: { type: agent, prompt: Look., attach: "{{ input.text }}" } }');
  const files = {
    "it.graph.yaml": graph.replace("text: string", "text: media"),
    "it.eval.yaml": `eval: 1\ndata: data/rows.csv\n${ANY}`,
    "data/rows.csv": "text\na.png\nb.png",
    "data/a.png": "a",
    "data/b.png": "b",
  };
  const [shop, { run, edit }] = [
    vendor(({ messages }) => atob(messages[0].attachments[0].data)),
    project({ files }),
  ];
  expect(outputs(await run(shop))).toEqual(["a", "b"]);
  edit({ files: { "data/b.png": "c" } });
  expect(outputs(await run(shop))).toEqual(["a", "c"]);
  expect(shop.requests).toHaveLength(3);
  edit({ files: { "data/rows.csv": "text\na.png\nnone.png" } });
  await expect(run(shop)).rejects.toThrow(/rows.csv:3.*There is no file "none.png"/);
});
