import { createRuntime, load, ProviderError } from "@graph/runtime";
import { check } from "@graph/spec";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { graph, onTestModel, provider, recorder, sleep, untilAborted } from "./support.ts";

const MINUTE = 60_000;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], now: 1_000_000_370 });
});
afterEach(() => {
  vi.useRealTimers();
});

/** Gives the result and the seconds that it took on the fake clock. */
async function timed(work) {
  const start = Date.now();
  let end: number | undefined;
  const result = Promise.resolve(work).finally(() => {
    end = Date.now();
  });
  result.catch(() => {});
  while (end === undefined) {
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
    if (end === undefined) await vi.advanceTimersToNextTimerAsync();
  }
  return [await result, (end - start) / 1000];
}

const refusal = (retryAfterMs?) =>
  new ProviderError("rate-limited", "Slow down.", { retryable: true, retryAfterMs });

// Each gives a refusal, or nothing if it takes the request.

function fixedWindow(most, windowMs, hint = (_leftMs) => 1000) {
  let [window, used] = [0, 0];
  return () => {
    const now = Math.floor(Date.now() / windowMs);
    if (now !== window) [window, used] = [now, 0];
    return ++used > most && refusal(hint(windowMs - (Date.now() % windowMs)));
  };
}

/** Refused requests count too, and it names no wait. */
function unforgiving(most, windowMs) {
  const seen = [];
  return () => seen.push(Date.now()) > most && seen.at(-most - 1) + windowMs > Date.now() && refusal();
}

/** A vendor that works on so many requests at once. */
function crowded(places: () => number, answerMs) {
  let working = 0;
  return provider(async () => {
    if (working >= places()) return sleep(20).then(() => refusal());
    working++;
    await sleep(answerMs);
    working--;
    return "fine";
  });
}

function slidingWindow(most, windowMs) {
  const taken = [];
  return () => {
    const leftMs = (taken.at(-most) ?? 0) + windowMs - Date.now();
    if (leftMs > 0) return refusal(leftMs);
    taken.push(Date.now());
  };
}

function bucket(size, perSecond) {
  let [level, at] = [size, 0];
  return () => {
    [level, at] = [Math.min(size, level + ((Date.now() - at) * perSecond) / 1000), Date.now()];
    if (level < 1) return refusal(Math.ceil(((1 - level) * 1000) / perSecond));
    level--;
  };
}

const vendor = (limit, answerMs = 50) =>
  provider(async (request) => {
    const refused = limit(request);
    await sleep(refused ? 20 : answerMs);
    return refused || "fine";
  });

const agent = { type: "agent", prompt: "hi" };
const one = (keys = {}, rest = {}) => graph({ it: { ...agent, ...keys } }, { ...onTestModel, ...rest });
const many = (items, keys = {}, rest = {}) =>
  graph(
    { all: { type: "map", over: `{{ range(${items}) }}`, max_items: items, each: { ...agent, ...keys } } },
    { ...onTestModel, ...rest },
  );
const runOn = (model, file, options = {}) =>
  timed(createRuntime({ providers: [model] }).run(file, "go", options));

describe("a map of 100 finishes in few requests and near the vendor's rate", () => {
  const limits = {
    "5 a second": [() => fixedWindow(5, 1000), 20],
    "5 a second, with no hint": [() => fixedWindow(5, 1000, () => undefined), 20],
    "5 in any second": [() => slidingWindow(5, 1000), 20],
    "a bucket of 20 that gains 2 a second": [() => bucket(20, 2), 40],
    "a bucket of 5 that gains 5 a second": [() => bucket(5, 5), 20],
    "20 a minute": [() => fixedWindow(20, MINUTE, (leftMs) => leftMs), 300],
    "20 in any minute": [() => slidingWindow(20, MINUTE), 300],
    "3 in any minute": [() => slidingWindow(3, MINUTE), 2000],
  };
  for (const [name, [limit, seconds]] of Object.entries(limits)) {
    test.each([1, 8, 32])(`${name}, %i at a time`, async (max_parallel) => {
      const model = vendor(limit());
      const [result, took] = await runOn(model, many(100, {}, { limits: { max_parallel } }));
      expect(result).toMatchObject({ status: "ok", usage: { modelCalls: 100 } });
      expect(result.usage.unreported).toBeUndefined();
      expect(model.requests.length).toBeLessThanOrEqual(140 + Math.max(0, max_parallel - 8));
      expect(took).toBeLessThan(1.5 * seconds);
    });
  }
});

describe("a limit on requests at once", () => {
  test.each([
    [2, 200],
    [1, 1000],
    [3, 10_000],
    [1, 30_000],
  ])("of %i, each taking %i ms, is learned", async (places, answerMs) => {
    const model = crowded(() => places, answerMs);
    const [result, took] = await runOn(model, many(100));
    expect(result.status).toBe("ok");
    expect(model.requests.length).toBeLessThanOrEqual(140);
    expect(took).toBeLessThan(10 + (1.1 * answerMs) / 10 / places);
  });

  test("is a queue, which no timeout counts", async () => {
    const model = crowded(() => 1, MINUTE);
    expect((await runOn(model, many(6, { timeout: 70 })))[0].status).toBe("ok");
  });

  test("is forgotten when it lifts", async () => {
    const until = Date.now() + 20_000;
    const model = crowded(() => (Date.now() < until ? 1 : Infinity), 1000);
    const [result, took] = await runOn(model, many(200));
    expect(result.status).toBe("ok");
    expect(took).toBeLessThan(70);
  });
});

test("a limit that counts refused requests is given time to clear", async () => {
  expect((await runOn(vendor(unforgiving(3, MINUTE)), many(10)))[0].status).toBe("ok");
});

test("after a short outage, the pace returns to the rate that it had learned", async () => {
  const [start, limit] = [Date.now(), fixedWindow(20, 1000)];
  const model = vendor(() => (Math.abs(Date.now() - start - 12_000) < 2000 ? refusal(1000) : limit()));
  const [result, took] = await runOn(model, many(600));
  expect(result.status).toBe("ok");
  expect(took).toBeLessThan(50);
});

test("1,000 runs share one pace", async () => {
  const model = vendor(fixedWindow(50, 1000));
  const [runtime, loaded] = [createRuntime({ providers: [model] }), await load(one())];
  const [results, took] = await timed(
    Promise.all(Array.from({ length: 1000 }, () => runtime.run(loaded, "go"))),
  );
  expect(results.filter(({ ok }) => ok)).toHaveLength(1000);
  // All are sent before the first refusal comes back.
  expect(model.requests.length).toBeLessThan(2050);
  expect(took).toBeLessThan(30);
});

test.each([
  [1000, 8],
  [MINUTE, 70],
])("after one chance refusal for %i ms, the pace soon picks up", async (retryAfterMs, seconds) => {
  let requests = 0;
  const [result, took] = await runOn(
    vendor(() => ++requests === 3 && refusal(retryAfterMs)),
    many(100),
  );
  expect([result.status, requests]).toEqual(["ok", 101]);
  expect(took).toBeLessThan(seconds);
});

test("another model, another key and another address are not slowed", async () => {
  const model = provider(({ model, apiKey, baseUrl }) =>
    model === "model" && !apiKey && !baseUrl ? refusal(MINUTE) : "fine",
  );
  const events = recorder();
  const runtime = createRuntime({ providers: [model] });
  const stop = new AbortController();
  const blocked = runtime.run(one(), "go", { ...events, signal: stop.signal });
  await events.until("model_error");
  // The clock stands still, so a call that had to wait would never end.
  for (const entry of [{ model: "other" }, { api_key_env: "KEY" }, { base_url: "http://127.0.0.1:1" }]) {
    const file = one({ model: "it" }, { models: { it: { provider: "test", model: "model", ...entry } } });
    expect((await runtime.run(file, "go", { env: { KEY: "another-key" } })).status).toBe("ok");
  }
  stop.abort();
  expect((await timed(blocked))[0].status).toBe("cancelled");
  expect(vi.getTimerCount()).toBe(0);
});

test("a call that waits for its model holds up no other in its run", async () => {
  const events = recorder();
  const until = Date.now() + MINUTE;
  const model = vendor(({ model }) => model === "model" && Date.now() < until && refusal(MINUTE));
  const nodes = { first: { type: "transform", value: 1, next: ["a", "b", "other"] }, a: agent, b: agent };
  const file = graph(
    { ...nodes, other: { ...agent, model: "test/other" } },
    { ...onTestModel, limits: { max_parallel: 1 } },
  );
  expect((await runOn(model, file, events))[0].status).toBe("ok");
  expect(model.requests.map(({ model }) => model)).toEqual(["model", "other", "model", "model"]);
  expect(events.named("result", "other")[0].at).toBeLessThan(until);
});

describe("when nothing gets through", () => {
  test.each([0, 1000, undefined])(
    "all fail after ten minutes, and can be resumed (hint %s)",
    async (hint) => {
      let isDown = true;
      const model = vendor(() => isDown && refusal(hint));
      const runtime = createRuntime({ providers: [model] });
      const [results, took] = await timed(Promise.all([1, 2, 3].map(() => runtime.run(many(5), "go"))));
      for (const { error, usage } of results)
        expect([error.code, error.message, usage.modelCalls]).toEqual([
          "rate-limited",
          "Slow down. No call has got through for ten minutes.",
          0,
        ]);
      expect(took).toBeGreaterThanOrEqual(600);
      expect(took).toBeLessThan(620);
      expect(model.requests.length).toBeLessThan(120);
      isDown = false;
      expect((await timed(runtime.resume(results[0].id)))[0].status).toBe("ok");
    },
  );

  test("one answer in nine minutes keeps the others waiting", async () => {
    const [result, took] = await runOn(vendor(fixedWindow(1, 9 * MINUTE)), many(4));
    expect(result.status).toBe("ok");
    expect(took).toBeGreaterThan(18 * 60);
  });

  test("a vendor that asks for an hour fails the call at once", async () => {
    const [result, took] = await runOn(
      vendor(() => refusal(60 * MINUTE)),
      one(),
    );
    expect([result.error.code, took]).toEqual(["rate-limited", 0.02]);
    expect(result.error.message).toBe("Slow down. It asks for a wait of 60 minutes.");
  });

  test("a node with fallback models goes on to them, and later calls do so at once", async () => {
    const model = vendor(({ model }) => model === "model" && refusal(1000));
    const [result, took] = await runOn(model, many(100, { fallback_models: ["test/spare"] }));
    expect(result.status).toBe("ok");
    expect(took).toBeLessThan(5);
    expect(model.requests.length).toBeLessThan(125);
  });

  test("a timeout counts the outage", async () => {
    const [result, took] = await runOn(
      vendor(() => refusal(1000)),
      one({ timeout: 5 }),
    );
    expect(result.error.code).toBe("timeout");
    expect(took).toBeLessThan(10);
  });
});

test("a timeout does not count the wait for a turn", async () => {
  const model = vendor(fixedWindow(2, 10_000, (leftMs) => leftMs));
  expect((await runOn(model, many(12, { timeout: 1 })))[0].status).toBe("ok");
});

test("a request that is always refused fails, and hardly slows the others", async () => {
  const model = vendor(({ messages }) => messages[0].content === "huge" && refusal(1000), 5000);
  const runtime = createRuntime({ providers: [model] });
  const others = runtime.run(many(200, {}, { limits: { max_parallel: 1 } }), "go");
  const [result, took] = await timed(runtime.run(one({ prompt: "huge" }), "go"));
  expect(result.error.code).toBe("rate-limited");
  expect(took).toBeLessThan(700);
  const [{ status }, longer] = await timed(others);
  expect(status).toBe("ok");
  expect(took + longer).toBeLessThan(200 * 5 + 30);
});

describe("rate", () => {
  const rated = (rate, rest = {}) => ({ models: { it: { model: "test/model", rate } }, ...rest });

  test.each([
    [5, 1, 50],
    ["5/s", 8, 50],
    ["300 / min", 32, 3000],
    ["18000/h", 3, 500],
  ])("%s is never passed (%i at a time, %i ms each)", async (rate, max_parallel, answerMs) => {
    const model = vendor(slidingWindow(5, 1000), answerMs);
    const [result, took] = await runOn(
      model,
      many(100, { model: "it" }, rated(rate, { limits: { max_parallel } })),
    );
    expect([result.status, model.requests.length]).toEqual(["ok", 100]);
    expect(took).toBeLessThan(27);
  });

  test("does not slow a mock", async () => {
    const [result, took] = await runOn(provider([]), many(10, { model: "it" }, rated("1/h")), {
      dryRun: true,
    });
    expect([result.status, took]).toEqual(["ok", 0]);
  });

  test.each([0, -1, "0/s", "5 rpm", "5/ms", "fast"])("cannot be %s", async (rate) => {
    const { diagnostics } = await check(JSON.stringify(one({ model: "it" }, rated(rate))));
    expect(diagnostics[0].message).toContain("500/min");
  });
});

test("embeddings wait their turn too", async () => {
  const limit = fixedWindow(2, 1000);
  const embed = async () => {
    const refused = limit();
    if (refused) throw refused;
    return { vectors: [[1]] };
  };
  const embeddings = await createRuntime({ providers: [{ ...provider([]), embed }] }).embeddings(
    "test/model",
  );
  const [results] = await timed(Promise.all(Array.from({ length: 30 }, () => embeddings.embed(["a"]))));
  expect(results).toEqual(Array(30).fill({ vectors: [[1]] }));
});

describe("a model that gives no output", () => {
  const dripping = (gapMs) =>
    async function* () {
      for (const text of ["a", "", "b"]) {
        await sleep(gapMs);
        yield { type: "text", text };
      }
      yield { type: "finish", reason: "stop" };
    };

  test("fails after ten minutes, is told to stop, and counts as unreported", async () => {
    let stopped = false;
    const model = provider((_, signal) =>
      untilAborted(signal).finally(() => {
        stopped = true;
      }),
    );
    const [result, took] = await runOn(model, one());
    expect(result).toMatchObject({ error: { code: "model-silent" }, usage: { unreported: { calls: 1 } } });
    expect([took, stopped]).toEqual([600, true]);
  });

  test("fails even if its provider ignores the signal, and a retry covers it", async () => {
    const model = provider((_request, _signal, position) =>
      position === 0 ? new Promise(() => {}) : "fine",
    );
    expect((await runOn(model, one({ retry: 1 })))[0].output).toBe("fine");
  });

  test("has ten minutes from each piece of output", async () => {
    expect((await runOn(provider([dripping(9 * MINUTE)]), one()))[0].output).toBe("ab");
    expect((await runOn(provider([dripping(11 * MINUTE)]), one()))[0].error.code).toBe("model-silent");
  });

  test("has as long as the node's timeout says", async () => {
    expect((await runOn(provider([dripping(11 * MINUTE)]), one({ timeout: "1h" })))[0].output).toBe("ab");
  });
});
