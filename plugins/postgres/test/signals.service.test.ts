import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Folder, graphOf } from "../../../packages/cli/test/support.ts";
import { Fleet } from "./fleet.ts";
import { usePostgres } from "./support.ts";

const used = usePostgres();
const RUNS = 12;
const EARLY = 5;
const SIGNALS = 20;

/** Takes no payment until it is told to open, and then collects them until one is negative. */
const TILL = graphOf(
  {
    open: { type: "receive", signal: "open", next: "get" },
    get: {
      type: "receive",
      signal: "paid",
      output: { n: "integer" },
      set: { seen: "{{ [result.n] }}" },
      next: "more",
    },
    more: {
      type: "gate",
      rules: [{ if: "previous.n >= 0", choice: "yes" }],
      default: "no",
      max_visits: 100,
      on_exhausted: "no",
      next: { yes: "get", no: [] },
    },
  },
  { state: { seen: { type: ["integer"], reduce: "append" } }, limits: { max_steps: 300 } },
);

test("no early or repeated signal is lost or doubled while replicas are killed", async () => {
  const fleet = await Fleet.start(new Folder({ "till.graph.json": TILL }), used.server.url());
  const send = async (id: string, name: string, n: number) => {
    const reply = await fleet.request(
      "POST",
      `api/runs/${id}/signals/${name}`,
      { n },
      { "Idempotency-Key": `k${n}` },
    );
    expect(reply.status, await reply.clone().text()).toBe(200);
    return (await reply.json()).isRepeat;
  };
  const ids = Array.from({ length: RUNS }, (_, place) => `till-${place}`);
  const counts = await fleet.whileKilling(
    () =>
      Promise.all(
        ids.map(async (id) => {
          await fleet.request("POST", "api/runs", { path: "till.graph.json", id, wait: false });
          let n = 0;
          for (; n < SIGNALS || (fleet.kills < 4 && n < 90); n++) {
            if (n === EARLY) await send(id, "open", 0);
            expect(await Promise.all([send(id, "paid", n), send(id, "paid", n)])).toContain(true);
            expect(await send(id, "paid", Math.floor(Math.random() * n))).toBe(true);
            await sleep(Math.random() * 300);
          }
          await send(id, "paid", -1);
          return n;
        }),
      ),
    500,
  );
  expect(fleet.kills).toBeGreaterThan(0);

  for (const [place, id] of ids.entries()) {
    await vi.waitFor(
      async () => {
        const { status, state } = await (await fleet.request("GET", `api/runs/${id}`)).json();
        expect([status, state.seen]).toEqual(["ok", [...Array(counts[place]).keys(), -1]]);
      },
      { timeout: 40_000, interval: 200 },
    );
    expect(await send(id, "paid", 0)).toBe(true);
  }
}, 120_000);
