import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Folder, graphOf } from "../../../packages/cli/test/support.ts";
import { latch } from "../../../packages/runtime/test/support.ts";
import { Fleet } from "./fleet.ts";
import { openStore, usePostgres } from "./support.ts";

const used = usePostgres();
const RUNS = 1000;
const CAP = 6;
/** A call reserves 10 tokens of output, and takes 6 to 10. */
const TOKEN_COST = 0.001;

const MODEL = `export default () => ({
  apiVersion: 1,
  name: "vendor",
  async *stream({ maxTokens }, { signal }) {
    const reply = await fetch(process.env.VENDOR, { method: "POST", body: String(maxTokens), signal });
    const outputTokens = await reply.json();
    yield { type: "text", text: "Done." };
    yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens } };
  },
});`;

/** It bills each request as it arrives, whether or not its answer is heard, and answers none until it is opened. */
async function startVendor() {
  const { opened, open } = latch();
  const vendor = { url: "", calls: 0, bill: 0, open };
  const server = createServer(async (request, response) => {
    const tokens = Number(await text(request).catch(() => 0)) - (vendor.calls++ % 5);
    vendor.bill += Math.max(tokens, 0) * TOKEN_COST;
    await opened;
    await sleep(50 * Math.random());
    response.end(String(tokens));
  }).listen(0, "127.0.0.1", 2000);
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  vendor.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return vendor;
}

async function setUp(...limits: string[]) {
  const price = { input: 0, output: TOKEN_COST * 1e6 };
  const folder = new Folder({
    "model.mjs": MODEL,
    "g.graph.json": graphOf(
      { say: { type: "agent", model: "paid", prompt: "Hi.", max_tokens: 10 } },
      { models: { paid: { plugin: "./model.mjs", model: "any", price } } },
    ),
  });
  const [vendor, url] = [await startVendor(), used.server.url()];
  folder.env.VENDOR = vendor.url;
  expect((await folder.graph("budgets", "set", "acme", ...limits, "--store", url)).code).toBe(0);
  const fleet = await Fleet.start(folder, url);
  const start = (id: string) =>
    fleet.request("POST", "api/runs", { path: "g.graph.json", id, namespace: "acme", wait: false });
  return { vendor, fleet, start, store: openStore(url) };
}

test("1,000 runs at once on replicas that are killed never pass their budget, and use most of it", async () => {
  const { vendor, fleet, start, store } = await setUp("--max-cost", String(CAP), "--per", "month");
  const running = async () => (await store.list({ status: "running" })).length;
  const ids = Array.from({ length: RUNS }, (_, at) => `run-${at}`).values();
  await Promise.all(
    Array.from({ length: 20 }, async () => {
      for (const id of ids) expect((await start(id)).status).toBe(202);
    }),
  );
  expect(await running()).toBe(RUNS);
  // This one certainly has calls in flight, and calls that wait.
  await fleet.killOne();
  await fleet.whileKilling(async () => {
    vendor.open();
    await vi.waitFor(async () => expect(await running()).toBe(0), { timeout: 150_000, interval: 200 });
  }, 1500);

  const budget = await (await fleet.request("GET", "api/budget?namespace=acme")).json();
  const runs = await store.list();
  const costs = runs.reduce((sum, { cost }) => sum + Number(cost), 0);
  expect(vendor.bill).toBeLessThanOrEqual(CAP + 1e-9);
  expect(vendor.bill).toBeLessThanOrEqual(budget.spent + 1e-9);
  expect(vendor.bill).toBeGreaterThan(0.6 * CAP);
  expect(budget).toMatchObject({ reserved: 0, spent: expect.closeTo(costs + budget.unreported) });
  expect(budget.unreported).toBeGreaterThan(0);
  expect(budget.left).toBeLessThan(10 * TOKEN_COST);
  console.info(`The vendor billed ${vendor.bill.toFixed(3)} of ${CAP}, with ${fleet.kills} kills.`, budget);
}, 240_000);

test("replicas together start no more than --max-runs, and refuse the rest with 429", async () => {
  const { start } = await setUp("--max-runs", "3");
  const replies = await Promise.all(Array.from({ length: 30 }, (_, at) => start(`run-${at}`)));
  const outcomes = replies.map(({ status, headers }) => `${status} ${headers.get("retry-after")}`);
  expect(outcomes.toSorted()).toEqual([...Array(3).fill("202 null"), ...Array(27).fill("429 1")]);
  expect((await start(`run-${replies.findIndex(({ ok }) => ok)}`)).ok).toBe(true);
});
