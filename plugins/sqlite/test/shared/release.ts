import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createRuntime, type Store, summarizeJournal } from "@graph/runtime";
import { readText } from "@graph/runtime/driver";
import { testFromRun } from "@graph/runtime/testing";
import { expect, test, vi } from "vitest";
import { codeOf, FOLDER, writeGraphs } from "../fixtures/0.1.0/project.mjs";
import { freshPath } from "../folders.ts";

const read = (name: string): string =>
  readFileSync(join(import.meta.dirname, "../fixtures/0.1.0", name), "utf8");

/** What 0.1.0 said of each run, and the key that it gave each payment which had no result. */
const seen = JSON.parse(read("seen.json"));

/** Tests of a store that 0.1.0 wrote. `restore` runs the dump's SQL on an empty database, and opens that. */
export function releaseCases(dump: string, restore: (sql: string) => Store | Promise<Store>): void {
  async function upgraded(edit = (sql: string) => sql) {
    const folder = dirname(freshPath());
    writeGraphs(folder);
    const payments: { to: string; key: string }[] = [];
    const store = await restore(edit(read(dump)).replaceAll(FOLDER, folder));
    const runtime = createRuntime({
      store,
      ...codeOf((_run: string, to: string, key: string) => payments.push({ to, key })),
    });
    const run = (file: string, input: unknown, options: object) =>
      runtime.run(join(folder, `${file}.graph.yaml`), input, options);
    return { runtime, store, folder, payments, run };
  }

  test("a payload that Temporal's history refers to is found under its key, and goes with its run", async () => {
    const payload = JSON.stringify({ text: 'A "long" 🦉\n'.repeat(2000) });
    const [key, hex] = [
      createHash("sha256").update(payload).digest("hex"),
      Buffer.from(payload).toString("hex"),
    ];
    const insert = dump.startsWith("sqlite")
      ? `INSERT INTO blobs SELECT id, '${key}', x'${hex}' FROM runs WHERE namespace = 'default';`
      : `INSERT INTO graph.blobs SELECT serial, 'address', decode('${hex}', 'hex') FROM graph.runs WHERE namespace = 'default';`;
    const store = await restore(read(dump) + insert);
    const runs = await store.list({ namespace: "default" });
    for (const { id } of runs) {
      expect(await readText(store, id, key)).toBe(payload);
      await store.remove(await store.acquire(id));
    }
    expect([runs.length > 1, await store.chunks("default", [key])]).toEqual([true, []]);
  });

  test("every run is there, as 0.1.0 showed it", async () => {
    const { runtime } = await upgraded();
    const runs = {};
    for (const { id } of await runtime.list()) {
      const { status, output, error, visits, usage, waiting } = await runtime.get(id);
      const { length: events } = await runtime.events(id);
      const waits = waiting.map((wait) => wait.id);
      const code = status === "paused" || status === "running" ? undefined : error?.code;
      runs[id] = { status, output, error: code, visits, calls: usage.modelCalls, waits, events };
    }
    expect(runs).toEqual(seen.runs);
    expect(Object.keys(runs)).toEqual(Object.keys(seen.runs));
  });

  test("the runs that wait for a person, and those whose holder died, are found", async () => {
    const { store } = await upgraded();
    const waiting = await store.list({ waiting: true });
    const ids = Object.keys(seen.runs).reverse();
    expect(waiting.map(({ id }) => id)).toEqual(ids.filter((id) => id.startsWith("paused")));
    for (const { id, waitingSince, length, takeovers } of waiting) {
      const asked = (await store.events(id)).findLast(({ event }) => event === "wait");
      expect([waitingSince, length, takeovers]).toEqual([asked?.at, seen.runs[id].events, 0]);
    }
    const { runs } = await store.due({ now: Date.now(), limit: 99 });
    expect(runs.map(({ id }) => id)).toEqual(ids.filter((id) => id.startsWith("killed")));
  });

  test("runs are found by file and mode, with their cost, and their threads and usage are known", async () => {
    const { runtime, store, folder } = await upgraded();
    const ids = async (filter: object) => (await runtime.list(filter)).map(({ id }) => id);
    expect(await ids({ file: join(folder, "chat.graph.yaml") })).toEqual([
      "paused-chat",
      "chat-1",
      "paused-mock",
    ]);
    expect(await ids({ mode: "mock" })).toEqual(["paused-mock"]);
    let inputTokens = 0;
    for (const { id, cost, mode } of await runtime.list()) {
      const { usage } = await runtime.get(id);
      expect(cost).toBe(usage.cost);
      if (mode === "real") inputTokens += usage.inputTokens;
    }
    const totals = await store.usage();
    expect(totals.reduce((sum, total) => sum + total.inputTokens, 0)).toBe(inputTokens);
    expect(totals.find(({ graph }) => graph === "chat")).toMatchObject({ calls: 2, unpricedCalls: 2 });
    const threads = (await store.threads()).map(({ namespace, thread }) => `${namespace}/${thread}`);
    expect(threads).toEqual([
      "default/chat",
      "stale/stale",
      "acme/unnamed",
      "default/unnamed",
      "default/named",
    ]);
  });

  test("each run is found by every condition that it meets, with the time that it worked", async () => {
    const { runtime } = await upgraded();
    const runs = await runtime.list();
    for (const run of runs) {
      const { id, graph, status, mode, thread, createdAt } = run;
      const conditions = [{ graph }, { status }, { mode }, { thread }, { idPrefix: id.slice(0, 4) }];
      for (const filter of [...conditions, { since: createdAt, until: createdAt + 1 }])
        expect(await runtime.list(filter)).toContainEqual(run);
      expect(run.workedMs).toBe(summarizeJournal(await runtime.events(id)).workedMs);
      expect(run.modelCalls).toBe((await runtime.get(id)).usage.modelCalls);
    }
    expect(runs.some(({ workedMs }) => workedMs > 0)).toBe(true);
  });

  test("a fork of a thread's run, and a fork of that, are erased with the thread", async () => {
    const originals: Record<string, string> = { nested: "killed-code", code: "named-10" };
    const asFork = (start: string, graph: string) => `${start},"forkOf":"${originals[graph]}"`;
    const { runtime, store } = await upgraded((sql) =>
      sql.replace(/"version":1,"graph":"(code|nested)"/g, asFork),
    );
    expect(await runtime.list({ forkOf: "named-10" })).toMatchObject([{ id: "killed-code" }]);
    await store.erase({ namespace: "default", thread: "named" });
    const left = new Set((await runtime.list()).map(({ id }) => id));
    const gone = Object.keys(seen.runs).filter((id) => !left.has(id));
    expect(gone).toEqual(["killed-nested", "killed-code", "named-10", "named-1"]);
  });

  test("erasing a thread takes what its old runs remembered, and keeps later threads' writes apart", async () => {
    const { runtime, run } = await upgraded();
    const remembered = async (file: string, amount: number) =>
      (await run(file, { amount }, { thread: "new" })).output;
    expect([await remembered("named", 3), await remembered("team/unnamed", 4)]).toEqual([
      [1, 10],
      [2, 20],
    ]);
    for (const thread of ["named", "unnamed"]) await runtime.erase({ namespace: "default", thread });
    expect([await remembered("named", 5), await remembered("team/unnamed", 6)]).toEqual([[3], [4]]);
    await runtime.erase({ namespace: "default", thread: "new" });
    expect([await remembered("named", 7), await remembered("team/unnamed", 8)]).toEqual([[], []]);
  });

  test("what another thread remembers while an old one is being erased is kept", async () => {
    const { runtime, store, run } = await upgraded();
    const append = store.append.bind(store);
    vi.spyOn(store, "append").mockImplementationOnce(async (...rewrite) => {
      await run("named", { amount: 3 }, { thread: "new" });
      return append(...rewrite);
    });
    await runtime.erase({ namespace: "default", thread: "named" });
    expect((await run("named", { amount: 4 }, { thread: "new" })).output).toEqual([3]);
  });

  test("a step of many events is split into rows, and reads as it did", async () => {
    const many = Array.from({ length: 5000 }, (_, at) => ({ event: "out_of_time", at }));
    const before = seen.runs.ended.events;
    const [table, place] = dump === "sqlite.sql" ? ["journal", "(1 << 32) +"] : ["graph.journal", "1,"];
    const row = `INSERT INTO ${table} VALUES (${place} ${before + many.length}, '${JSON.stringify(many)}');`;
    const { store } = await upgraded((sql) => `${sql};\n${row}`);
    expect(await store.events("ended", before)).toEqual(many);
    const parse = vi.spyOn(JSON, "parse");
    const page = await store.events("ended", before + 3000, 2);
    const parsed = parse.mock.calls.reduce((sum, [text]) => sum + text.length, 0);
    parse.mockRestore();
    expect(page).toEqual(many.slice(3000, 3002));
    expect(parsed).toBeLessThan(JSON.stringify(many).length / 8);
  });

  test("a text that looks like a reference to a credential or a large value stays that text", async () => {
    const odd = ["\uFDD0\uFDD0", `\uFDD0\${PATH}`, `\uFDD0#${"a".repeat(22)}`];
    const { runtime, store, run } = await upgraded((sql) =>
      sql
        .replace("[1,10]", JSON.stringify(odd))
        .replace('{"append":[10]}', JSON.stringify({ append: odd }))
        .replaceAll("Hello. Hello. ", odd.join("")),
    );
    const { output, state } = await run("named", { amount: 2 }, { thread: "named" });
    expect([output, state.amounts]).toEqual([odd, [1, ...odd, 2]]);
    expect((await runtime.events("chat-1"))[0]).toMatchObject({ input: { task: odd.join("").repeat(150) } });
    expect(await store.events("chat-1")).toHaveLength(seen.runs["chat-1"].events);
  });

  test("a run becomes a test of what its model was asked", async () => {
    const { store, folder } = await upgraded();
    const { text, problems } = await testFromRun(store, "paused-approval", {
      file: join(folder, "x.test.yaml"),
    });
    expect(problems).toEqual([]);
    expect(text).toMatch(/requests:\s+clerk:\s+models:\s+- shop\/clerk/);
  });

  test.each([
    ["killed-tool", "paid bob"],
    ["killed-agent", "5 messages"],
    ["killed-code", "paid bob"],
    ["killed-calls", ["paid alice", "paid bob"]],
    ["killed-nested", ["paid alice", "paid bob"]],
    ["failed-tool", "paid bob"],
    ["failed-calls", ["paid alice", "paid bob"]],
  ])("%s repeats only the payment that had no result, under the key that it had", async (id, output) => {
    const { runtime, payments } = await upgraded();
    const result = await (id.startsWith("killed") ? runtime.takeUp(id) : runtime.resume(id));
    expect(result).toMatchObject({ status: "ok", output });
    expect(payments).toEqual([{ to: "bob", key: seen.keys[id] }]);
    expect(await runtime.get(id)).toEqual(result);
  });

  test.each([
    ["paused-question", { to: "bob" }, "paid bob"],
    ["paused-approval", { choice: "approve" }, "5 messages"],
  ])("%s takes its answer", async (id, answer, output) => {
    const { runtime, payments } = await upgraded();
    const answers = { [seen.runs[id].waits[0]]: answer };
    expect(await runtime.resume(id, { answers })).toMatchObject({ status: "ok", output });
    expect(payments).toMatchObject([{ to: "bob" }]);
  });

  test("a retry that waits for approval makes that call, and not the one that was in its place", async () => {
    const { runtime, payments } = await upgraded();
    await runtime.resume("paused-retry", { answer: "approve" });
    expect(payments.map(({ to }) => to)).toEqual(["carol"]);
  });

  test("a mock run stays one", async () => {
    const { runtime } = await upgraded();
    expect(await runtime.resume("paused-mock")).toMatchObject({ status: "ok", output: "Scripted." });
  });

  test("an ended run can be forked, and ended runs pruned", async () => {
    const { runtime, payments } = await upgraded();
    expect(await runtime.fork("ended", { from: "clerk" })).toMatchObject({ output: "5 messages" });
    expect(payments).toMatchObject([{ to: "alice" }, { to: "bob" }]);
    expect(await runtime.prune()).toEqual(expect.arrayContaining(["ended", "cancelled", "failed-tool"]));
  });

  test.each([
    ["named", { thread: "named" }, [1, 10]],
    ["team/unnamed", { thread: "unnamed" }, [2, 20]],
    ["team/unnamed", { thread: "unnamed", namespace: "acme" }, [7]],
  ])("%s has its memory and its thread with %j, and adds to both", async (file, options, earlier) => {
    const { run } = await upgraded();
    let amounts = earlier;
    for (const amount of [100, 1000]) {
      const { output, state } = await run(file, { amount }, options);
      expect(output).toEqual(amounts);
      amounts = [...amounts, amount];
      expect(state).toEqual({ amounts, total: amounts.reduce((sum, each) => sum + each) });
    }
  });

  test("a graph without a name keeps its memory when the runs that wrote it are pruned", async () => {
    const { runtime, run } = await upgraded();
    await runtime.prune();
    expect((await run("team/unnamed", { amount: 0 }, {})).output).toEqual([2, 20]);
  });

  test("a paused turn holds its thread, and then adds to it", async () => {
    const { runtime, run } = await upgraded();
    await expect(run("chat", "Third.", { thread: "chat" })).rejects.toMatchObject({ code: "thread-busy" });
    expect(await runtime.resume("paused-chat")).toMatchObject({ status: "ok", output: "3 messages" });
    expect((await run("chat", "Third.", { thread: "chat" })).results.reply).toBe("5 messages");
  });

  test("its chat is read with ids and runs, and is rewound", async () => {
    const { runtime, run } = await upgraded();
    const { messages } = await runtime.threads.get("chat");
    expect(messages).toMatchObject([
      { role: "user", run: "chat-1" },
      { role: "assistant", run: "chat-1" },
    ]);
    await runtime.cancel("paused-chat");
    const later = (await runtime.threads.get("chat")).messages;
    expect(later).toMatchObject([...messages, { content: "Again." }, { status: "cancelled" }]);
    await runtime.threads.rewind("chat", messages[1].id);
    expect((await run("chat", "Anew.", { thread: "chat" })).results.reply).toBe("1 messages");
    expect((await runtime.get("chat-1")).state.chat).toHaveLength(2);
  });

  test("a failed turn goes on, and erases no later turn", async () => {
    const { runtime, run } = await upgraded();
    expect(await runtime.resume("failed-turn")).toMatchObject({ status: "ok" });
    const { state } = await run("named", { amount: 500 }, { thread: "stale", namespace: "stale" });
    expect(state).toEqual({ total: 555, amounts: [50, 5, 500] });
  });
}
