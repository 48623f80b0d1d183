import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { createRuntime } from "@graph/runtime";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventsOf, start, writeOf } from "../../../packages/runtime/src/testing/store/samples.ts";
import { readOptions } from "../src/options.ts";
import { PostgresStore } from "../src/store.ts";
import { openStore, sql, usePostgres } from "./support.ts";

const used = usePostgres();
/** The name of a prepared statement, such as that of an append. */
const PREPARED = /graph_\d+\0/;
const TWO_STEPS = { graph: 1, input: {}, nodes: { a: { type: "code", next: "b" }, b: { type: "code" } } };

/** Stands between a store and the server. `onReply` may drop what the server says, or cut the connection. */
async function proxied(url: string, onReply: (reply: Buffer, asked: string) => "drop" | "cut" | undefined) {
  const sockets = new Set<Socket>();
  let isSilent = false;
  const proxy = createServer((client) => {
    const server = connect(used.server.port, "127.0.0.1");
    let asked = "";
    for (const [socket, other] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(socket.setNoDelay());
      socket.on("error", () => {}).on("close", () => isSilent || other.destroy());
    }
    client.on("data", (data) => {
      asked += data;
      if (!isSilent) server.write(data);
    });
    server.on("data", (reply) => {
      const fate = onReply(reply, asked);
      asked = "";
      if (fate === "cut") client.destroy();
      else if (fate !== "drop") client.write(reply);
    });
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    proxy.close();
    cutAll();
  });
  /** As a pooler in front of a dead link: connections stay open, and nothing more arrives. */
  const silence = () => {
    isSilent = true;
  };
  return { silence, url: url.replace(`:${used.server.port}/`, `:${proxy.address().port}/`), cutAll };
}

test("a wrong password or database is named as such, and no password is shown", async () => {
  const url = new URL(used.server.url());
  const failureAt = (change: object) =>
    Promise.resolve(openStore(Object.assign(new URL(url), change).href).list()).catch((error) => error);
  const errors = [
    await failureAt({ password: "hunter2" }),
    await failureAt({ password: "" }),
    await failureAt({ pathname: "/none" }),
  ];
  expect(errors.map(({ code }) => code)).toEqual(["store-denied", "store-denied", "store-unavailable"]);
  expect(errors[2].message).toContain("Create it");
  expect(inspect(errors, { depth: 9 })).not.toMatch(new RegExp(`hunter2|${used.server.password.slice(5)}`));
});

test("a later release's schema and another program's are refused, and left as they are", async () => {
  const [newer, foreign] = [used.server.url(), used.server.url()];
  await openStore(newer).list();
  await sql(newer, "UPDATE $.graph_version SET version = 99");
  await expect(openStore(newer).list()).rejects.toMatchObject({ code: "newer-version" });
  await sql(
    foreign,
    `CREATE SCHEMA ${new URL(foreign).searchParams.get("schema")} CREATE TABLE runs (x int)`,
  );
  await expect(openStore(foreign).list()).rejects.toMatchObject({ code: "store-foreign" });
  expect(await sql(foreign, "SELECT * FROM $.runs")).toEqual([]);
});

test("a holder that falls silent loses its lease by the database's clock, and cannot append", async () => {
  const url = used.server.url();
  const [holder, other] = [openStore(url, { leaseSeconds: 60 }), openStore(url)];
  const lease = await start(holder, "r");
  vi.useFakeTimers({ now: Date.now() + 86_400_000, toFake: ["Date"] });
  expect(await Promise.resolve(other.acquire("r")).finally(() => vi.useRealTimers())).toBeUndefined();
  await sql(url, "UPDATE $.holders SET renewed_at = renewed_at - term, term = '1 ms'");
  expect(await other.acquire("r")).toBeDefined();
  await expect(holder.append(lease, 1, eventsOf(1))).rejects.toMatchObject({ code: "lease-lost" });
  expect(await other.events("r")).toHaveLength(1);
});

test("a live holder keeps its lease for longer than its term", async () => {
  const url = used.server.url();
  await start(openStore(url, { leaseSeconds: 1.5 }), "r");
  await sleep(3000);
  expect(await openStore(url).acquire("r")).toBeUndefined();
});

/** Blocks this thread while another process waits for `ms`, and gives the runs that it then finds due. */
function dueAfterBlock(url: string, ms: number): string {
  const script = `import { postgres } from "@graph/plugin-postgres";
    await new Promise((resolve) => setTimeout(resolve, ${ms}));
    console.log((await postgres(process.argv[1]).due({ now: 0, limit: 9 })).runs.map(({ id }) => id).join())`;
  const options = { cwd: import.meta.dirname, env: {}, encoding: "utf8" } as const;
  return execFileSync(process.execPath, ["--input-type=module", "--eval", script, url], options).trim();
}

test("a holder that is blocked keeps its lease, also with a renewal in flight", async () => {
  const direct = used.server.url();
  const store = openStore(direct, { leaseSeconds: 3 });
  // This comes between the first renewal's request and its reply.
  const send = pg.Client.prototype.query;
  const due = new Promise((resolve) => {
    const spy = vi.spyOn(pg.Client.prototype, "query").mockImplementation(function (
      this: pg.Client,
      ...args
    ) {
      if (args[0].text?.startsWith("WITH renewed")) {
        spy.mockRestore();
        setImmediate(() => resolve(dueAfterBlock(direct, 5500)));
        // The reply is held back until the block has begun.
        return send.call(this, { ...args[0], text: `${args[0].text}, pg_sleep(0.2)` });
      }
      return send.apply(this, args);
    });
  });
  const lease = await start(store, "r");
  const session = "SELECT pid FROM pg_locks, $.holders WHERE (classid::bigint << 32) | objid::bigint = id";
  const before = await sql(direct, session);
  expect(await due).toBe("");
  await store.append(lease, 1, eventsOf(1));
  expect([before.length, await sql(direct, session)]).toEqual([1, before]);
});

test("a holder that is blocked for too long loses it", async () => {
  const url = used.server.url();
  const store = new PostgresStore({ ...readOptions(url, { leaseSeconds: 1 }), blockedSeconds: 2 });
  onTestFinished(() => store.close());
  await start(store, "r");
  expect(dueAfterBlock(url, 3000)).toBe("r");
});

test("a holder that is cut off loses it after one term, though the server still has its session", async () => {
  const direct = used.server.url();
  const { url, silence, cutAll } = await proxied(direct, () => undefined);
  await start(openStore(url, { leaseSeconds: 1, patienceSeconds: 0 }), "r");
  silence();
  const other = openStore(direct);
  expect(await vi.waitUntil(() => other.acquire("r"), { timeout: 20_000, interval: 200 })).toBeDefined();
  expect(
    await sql(direct, "SELECT 1 FROM pg_locks, $.holders WHERE (classid::bigint << 32) | objid::bigint = id"),
  ).toHaveLength(2);
  cutAll();
});

test("a run waits through a crash of the server, keeps its lease, and repeats nothing", async () => {
  const url = used.server.url();
  const calls: string[] = [];
  const other = openStore(url);
  let restarted: Promise<unknown> | undefined;
  const runtime = createRuntime({
    store: openStore(url),
    handlers: {
      async a() {
        calls.push("a");
        await other.list();
        await used.server.stop();
        restarted = sleep(500).then(() => used.server.start());
      },
      b: async () => void calls.push(`b ${await other.acquire("r")}`),
    },
  });
  expect(await runtime.run(TWO_STEPS, {}, { id: "r" })).toMatchObject({ status: "ok" });
  await restarted;
  expect(calls).toEqual(["a", "b undefined"]);
});

test("a server that stays away fails the call, and the run can be resumed", async () => {
  const url = used.server.url();
  let isFirst = true;
  const a = async () => {
    if (isFirst) await used.server.stop();
    isFirst = false;
  };
  const runtime = createRuntime({
    store: openStore(url, { patienceSeconds: 0.3 }),
    handlers: { a, b: () => "done" },
  });
  await expect(runtime.run(TWO_STEPS, {}, { id: "r" })).rejects.toMatchObject({ code: "store-unavailable" });
  await used.server.start();
  expect(await vi.waitFor(() => runtime.resume("r"), 20_000)).toMatchObject({ output: "done" });
});

test("a write whose reply is lost happens once", async () => {
  const direct = used.server.url();
  let cutAfter: RegExp | undefined;
  let cuts = 0;
  const { url } = await proxied(direct, (_, asked) => {
    if (!cutAfter?.test(asked)) return undefined;
    cutAfter = undefined;
    cuts++;
    return "cut";
  });
  const store = openStore(url);
  await store.list();
  const cut = <T>(pattern: RegExp, call: () => T): T => {
    cutAfter = pattern;
    return call();
  };
  const lease = await cut(/COMMIT\0/, () => start(store, "r"));
  await cut(PREPARED, () => store.append(lease, 1, eventsOf(1)));
  await cut(/COMMIT\0/, () =>
    store.append(lease, 2, eventsOf(2), { memory: [writeOf("k", 1, { append: true })] }),
  );
  expect(await cut(/COMMIT\0/, () => store.post("r", { key: "k", at: 1 }))).toBe(true);
  const spent = {
    day: "2030-01-01",
    model: "m",
    calls: 1,
    unpricedCalls: 0,
    inputTokens: 1,
    outputTokens: 1,
    cost: 1,
  };
  await cut(PREPARED, () => store.append(lease, 3, [], { usage: [spent] }));
  const wanted = [{ day: spent.day, run: lease.id, graph: "g", model: "m", key: "k", cost: 2 }];
  const reserve = () => store.reserve("n", wanted, { since: spent.day, maxCost: 3 });
  expect(await cut(/COMMIT\0/, reserve)).toEqual({ made: 1, spent: 1, reserved: 2 });
  expect(await store.usage()).toMatchObject([{ calls: 1, cost: 1, reserved: 2 }]);
  for (const [value, expected] of [[1], [undefined, 1]])
    expect(await cut(/COMMIT\0/, () => store.swapRecord({ kind: "t", key: "k", value }, expected, 0))).toBe(
      true,
    );
  await store.release(lease);
  const next = await cut(/SET holder = \$2/, () => store.acquire("r"));
  expect([await store.events("r"), (await store.memory("n", "g")).writes]).toMatchObject([
    eventsOf(0, 1, 2),
    [{ key: "k", value: 1 }],
  ]);
  await cut(/COMMIT\0/, () => store.remove(next));
  expect([cuts, await store.list()]).toEqual([10, []]);
});

test("a post whose notice is missed still reaches the holder", async () => {
  const direct = used.server.url();
  let missed = 0;
  const { url } = await proxied(direct, (reply) =>
    reply[0] === "A".charCodeAt(0) && ++missed ? "drop" : undefined,
  );
  const holder = openStore(url, { leaseSeconds: 1.5 });
  const notify = vi.fn();
  holder.watch(await start(holder, "r"), notify);
  await holder.list();
  await sleep(100);
  await openStore(direct).post("r", { key: "k", at: 1 });
  await vi.waitFor(() => expect([missed, notify.mock.calls.length > 0]).toEqual([1, true]), 10_000);
});

test("followers get long and repeated tokens whole, also after their connection was cut", async () => {
  const direct = used.server.url();
  const { url, cutAll } = await proxied(direct, () => undefined);
  const [follower, holder] = [openStore(url), openStore(direct)];
  let [heard, stirs] = ["", 0];
  follower.follow?.("r", (live) => {
    heard += live?.event.text ?? "";
    stirs++;
  });
  await vi.waitUntil(() => stirs > 0, 10_000);
  await sleep(100);
  stirs = 0;
  cutAll();
  await vi.waitUntil(() => stirs > 0, 10_000);
  const texts = ["a", "a", "🦉\0".repeat(9000), "b".repeat(30_000)];
  for (const text of texts)
    holder.announce?.("r", {
      position: 1,
      event: { event: "token", at: 1, node: "n", task: 1, kind: "text", text },
    });
  await vi.waitFor(() => expect(heard).toBe(texts.join("")), 10_000);
});
