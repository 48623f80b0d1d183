import { createHmac } from "node:crypto";
import { expect, test, vi } from "vitest";
import { Folder, graphOf } from "../../../packages/cli/test/support.ts";
import { Fleet } from "./fleet.ts";
import { openStore, usePostgres } from "./support.ts";

const used = usePostgres();
/** `TRIGGERS=1` has one trigger give all the ticks, which takes 100 seconds. */
const TRIGGERS = Number(process.env.TRIGGERS ?? 5);
const TICKS = 100 / TRIGGERS;

test("on replicas that are killed, 100 ticks start 100 runs, and a delivery one", {
  timeout: 180_000,
}, async () => {
  const crons = Array.from({ length: TRIGGERS }, (_, number) => ({
    cron: "* * * * * *",
    overlap: "allow",
    input: { from: `cron ${number}`, at: "{{ tick }}" },
  }));
  const hook = { webhook: "in", secret_env: "HOOK_SECRET", input: { from: "hook", at: "{{ delivery }}" } };
  const folder = new Folder({
    "g.graph.json": graphOf(
      { done: { type: "output", value: "done", delay: 1.5 } },
      { input: { from: "string", at: "string" }, triggers: [...crons, hook] },
    ),
  });
  folder.env.HOOK_SECRET = "secret";
  const url = used.server.url();
  const fleet = await Fleet.start(folder, url);
  const store = openStore(url);
  const first = Math.ceil(Date.now() / 1000) * 1000 + 1000;
  const signature = `sha256=${createHmac("sha256", "secret").update("{}").digest("hex")}`;
  const deliveries: string[] = [];

  await fleet.whileKilling(async () => {
    const deliver = async (): Promise<void> => {
      const headers = { "x-github-delivery": `${deliveries.length}`, "x-hub-signature-256": signature };
      deliveries.push(`hook ${deliveries.length}`);
      const replies = await Promise.all([1, 2].map(() => fleet.request("POST", "hooks/in", "{}", headers)));
      if (replies.some(({ status }) => status !== 202)) deliveries.push("refused");
    };
    await vi.waitUntil(() => deliver().then(() => Date.now() > first + TICKS * 1000 && fleet.kills > 1), {
      timeout: 150_000,
      interval: 500,
    });
  });

  const times = Array.from({ length: TICKS }, (_, n) =>
    new Date(first + n * 1000).toISOString().replace(".000", ""),
  );
  const expected = [
    ...crons.flatMap(({ input }) => times.map((time) => `${input.from} ${time}`)),
    ...deliveries,
  ];
  await vi.waitFor(
    async () => {
      const counted: string[] = [];
      for (const { id, status } of await store.list()) {
        const [{ input }] = await store.events(id, 0, 1);
        if (input.from !== "hook" && !times.includes(input.at)) continue;
        // A run that is killed three times in a row is given up, and still was started once.
        expect(status).not.toBe("running");
        counted.push(`${input.from} ${input.at}`);
      }
      expect(counted.sort(), fleet.log).toEqual(expected.sort());
    },
    { timeout: 30_000, interval: 500 },
  );
  expect(fleet.kills).toBeGreaterThan(1);
});
