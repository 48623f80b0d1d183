import { expect, test } from "vitest";
import { Folder, graphOf } from "../../../packages/cli/test/support.ts";
import { random } from "../../../packages/runtime/test/support.ts";
import { openStore, usePostgres } from "../../postgres/test/support.ts";
import { eventually, useTemporal } from "./support.ts";

const [postgres, temporal] = [usePostgres(), useTemporal()];
const { cluster, historiesOf } = temporal;
const LONG = { timeout: 3_600_000 };
/** With all 20,000 on workers, the loop takes too long for every run of the tests. */
const CODE_VISITS = Number(process.env.SCALE_VISITS ?? 1000);
const SEED = Number(process.env.SCALE_SEED ?? 1);

const loopOf = (visits: number, node: object) =>
  graphOf(
    {
      step: { ...node, set: { total: 1 }, next: "again" },
      again: {
        type: "gate",
        default: "more",
        max_visits: visits - 1,
        on_exhausted: "stop",
        next: { more: "step", stop: [] },
      },
    },
    { state: { total: { type: "integer", reduce: "sum" } } },
  );

async function expectSeveralShortHistories(handle) {
  const lengths = (await historiesOf(handle)).map(({ events }) => events.length);
  expect([lengths.length > 1, Math.max(...lengths) < 12_000]).toEqual([true, true]);
}

test("a map of 5,000 items runs each once", LONG, async () => {
  let made = 0;
  const all = (_, { item }) => (++made ? item * 2 : 0);
  const { runtime, workflowOf } = await cluster({
    store: openStore(postgres.server.url()),
    handlers: { all },
  });
  const items = [...Array(5000).keys()];
  const nodes = { all: { type: "map", over: "{{ input.items }}", max_items: 5000, each: { type: "code" } } };
  const { id, output } = await runtime.run(graphOf(nodes, { input: { items: ["integer"] } }), { items });
  expect([output, made]).toEqual([items.map((item) => item * 2), 5000]);
  await expectSeveralShortHistories(await workflowOf(id));
});

test("a loop of 20,000 visits that only evaluate expressions", LONG, async () => {
  const { runtime } = await cluster({ store: openStore(postgres.server.url()) });
  const result = await runtime.run(loopOf(20_000, { type: "transform", value: "{{ visit }}" }));
  expect(result).toMatchObject({ ok: true, state: { total: 20_000 }, results: { step: 20_000 } });
});

test(`a loop of ${CODE_VISITS} visits to workers`, LONG, async () => {
  let made = 0;
  const handlers = { step: () => ++made };
  const { runtime, workflowOf } = await cluster({ store: openStore(postgres.server.url()), handlers });
  const { id, state } = await runtime.run(loopOf(CODE_VISITS, { type: "code" }));
  expect([state.total, made]).toEqual([CODE_VISITS, CODE_VISITS]);
  await expectSeveralShortHistories(await workflowOf(id));
});

const WORK = `import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
const effect = async (key) => {
  appendFileSync("effects", process.pid + " " + key + "\\n");
  await sleep(100);
};
export const plain = (_, { key }) => effect(key).then(() => 1);
export async function stepped(_, { key, step }) {
  for (const name of ["one", "two"]) await step(name, () => effect(key + ":" + name));
  return 1;
}`;

test(
  "of three workers one is killed, and 200 runs finish, repeating only its work in flight",
  LONG,
  async ({ annotate }) => {
    const url = postgres.server.url();
    const add = { set: { total: "{{ result }}" } };
    const folder = new Folder({
      "work.mjs": WORK,
      "g.graph.json": graphOf(
        {
          a: { type: "code", run: "./work.mjs#plain", ...add, next: "b" },
          b: { type: "code", run: "./work.mjs#stepped", ...add, next: "c" },
          c: { type: "code", run: "./work.mjs#plain", ...add },
        },
        { state: { total: { type: "integer", reduce: "sum" } } },
      ),
    });
    const { runtime, place } = await cluster({ store: openStore(url) }, { count: 0 });
    const slots = 8;
    const flags = [
      "--store",
      url,
      "--temporal",
      place.address,
      "--task-queue",
      place.taskQueue,
      "--slots",
      String(slots),
    ];
    const workers = [0, 1, 2].map(() => folder.start("worker", ...flags));
    for (const worker of workers) await worker.says("Working on");

    const draw = random(SEED);
    const [victim, moment] = [draw.pick(workers).child, 100 + draw.below(500)];
    const effects = () => (folder.has("effects") ? folder.read("effects") : "").match(/.+/g) ?? [];
    const running = Array.from({ length: 200 }, () => runtime.run(`${folder.path}/g.graph.json`));
    await eventually(() => {
      const begun = effects();
      expect(begun.length > moment && begun.at(-1)?.startsWith(`${victim.pid} `)).toBe(true);
    });
    victim.kill("SIGKILL");
    const killedAt = Date.now();
    const results = await Promise.all(running);
    expect(results.filter(({ ok, state }) => ok && state.total === 3)).toHaveLength(200);

    const pids = new Map<string, number[]>();
    for (const [pid, key] of effects().map((line) => line.split(" ")))
      pids.set(key, [...(pids.get(key) ?? []), Number(pid)]);
    const repeated = [...pids.values()].filter((each) => each.length > 1);
    expect(pids.size).toBe(200 * 4);
    expect(repeated.map(([first, ...rest]) => [first, rest.length])).toEqual(
      repeated.map(() => [victim.pid, 1]),
    );
    expect(repeated.length).toBeGreaterThan(0);
    // A result that is on its way to the server has left its slot, and is still in flight.
    expect(repeated.length).toBeLessThanOrEqual(2 * slots);
    await annotate(
      `${repeated.length} of ${pids.size} effects ran again, and all was done ${Date.now() - killedAt} ms after the kill`,
    );
  },
);
