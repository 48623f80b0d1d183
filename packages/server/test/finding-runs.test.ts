import { expect, onTestFinished, test, vi } from "vitest";
import { graphOf, serve } from "./support.ts";

const FILES = {
  "a.graph.json": graphOf({ done: { type: "output", value: "a" } }, { name: "a" }),
  "b.graph.json": graphOf({ done: { type: "output", fail: "No." } }, { name: "b" }),
};

test("runs are found by mode, original, time and the start of their id, with the other conditions and by page", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { ok, send } = await serve(FILES);
  const starts = [
    { id: "order-1", path: "a.graph.json", thread: "t" },
    { id: "order-2", path: "b.graph.json", mode: "mock" },
    { id: "10% off", path: "a.graph.json", mode: "dry" },
  ];
  for (const [index, start] of starts.entries()) {
    vi.setSystemTime(1000 * (index + 1));
    await ok("POST api/runs", start);
  }
  await ok("POST api/runs/order-1/fork", { from: "done", id: "order-3" });
  const ids = async (query: string) => (await ok(`GET api/runs?${query}`)).runs.map(({ id }) => id);
  expect(await ids("mode=real")).toEqual(["order-3", "order-1"]);
  expect(await ids("forkOf=order-1")).toEqual(["order-3"]);
  expect(await ids("since=2000&until=3000")).toEqual(["order-2"]);
  expect(await ids("idPrefix=10%25")).toEqual(["10% off"]);
  expect(await ids("idPrefix=order&graph=a&status=ok&thread=t")).toEqual(["order-1"]);
  const { next } = await ok("GET api/runs?idPrefix=order&limit=2");
  expect(await ids(`idPrefix=order&cursor=${next}`)).toEqual(["order-1"]);
  expect((await send("GET api/runs?since=yesterday")).body.detail).toContain("since");

  const { parameters } = (await ok("GET openapi.json")).paths["/api/runs"].get;
  expect(parameters.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["mode", "forkOf", "idPrefix", "since", "until"]),
  );
});

test("a list shows a run's variables, cut short and with no credential", async () => {
  vi.stubEnv("SHOP_API_KEY", "sk-from-the-environment");
  onTestFinished(() => void vi.unstubAllEnvs());
  const vars = {
    tone: "dry",
    max_tokens: 100,
    note: "Use sk-from-the-environment",
    stripeKey: "sk-typed-by-hand",
    login: { user: "ann", password: "typed-by-hand" },
    db: "postgres://ann:typed-by-hand@db/shop",
    policy: "word ".repeat(20_000),
  };
  const declared = Object.fromEntries(Object.keys(vars).map((name) => [name, null]));
  const { ok } = await serve({
    "a.graph.json": graphOf({ done: { type: "output", value: "a" } }, { vars: declared }),
  });
  const run = await ok("POST api/runs", { path: "a.graph.json", vars });
  const shown = {
    tone: "dry",
    max_tokens: "100",
    note: expect.stringMatching(/^Use \$\{SHOP_API_KEY\}$/),
    stripeKey: "(hidden)",
    login: '{"user":"ann","password":"(hidden)"}',
    db: "(hidden)",
  };
  expect(run.shownVars).toEqual({ ...shown, policy: vars.policy });
  const { runs } = await ok("GET api/runs");
  expect(runs[0].shownVars).toEqual({ ...shown, policy: `${vars.policy.slice(0, 200)}…` });
  expect(JSON.stringify(runs)).not.toMatch(/by-hand|from-the/);
});
