import type { RunResult, Thread } from "@graph/runtime";
import { expect, test, vi } from "vitest";
import { APPROVAL, CHAT, FIVE_IN_A_ROW, graphOf } from "../graphs.ts";
import { effectsOn, inNewProcess, namesOn, stuckAt, Worker } from "../processes/worker.ts";
import type { Places } from "./places.ts";

const APPROVALS = Number(process.env.DURABILITY_APPROVALS ?? 15);
/** Long enough for an order to reach every process, so that they act together. */
const soon = (): number => Date.now() + 15;

const workersOn = (path: string, count: number): Promise<Worker[]> =>
  Promise.all(Array.from({ length: count }, () => Worker.on(path)));

export function sharingCases({ freshPath, openStore }: Places): void {
  test("of two simultaneous approvals one counts, and the other is told", { timeout: 600_000 }, async () => {
    const path = freshPath();
    const graph = await graphOf(APPROVAL);
    const workers = await workersOn(path, 2);
    const ids = Array.from({ length: APPROVALS }, (_, round) => `r${round}`);
    for (const [round, id] of ids.entries()) {
      const { waiting } = await (workers[round % 2] as Worker).call("run", graph, "go", { id });
      const answers = Object.fromEntries(waiting.map((wait) => [wait.id, "approve"]));
      const at = soon();
      const outcomes = workers.map((worker) =>
        worker.callAt(at, "resume", id, { answers }).then(
          ({ status }) => status,
          ({ code }) => code,
        ),
      );
      expect((await Promise.all(outcomes)).sort()).toEqual(["already-answered", "ok"]);
    }
    expect(effectsOn(path).map(({ label }) => label)).toEqual(ids.map((id) => `${id} ship 1 null`));
  });

  test("an answer from another process reaches the holder while a branch still runs", async () => {
    const path = freshPath();
    const holder = await stuckAt(
      path,
      await graphOf(`start: [ask, a]${APPROVAL}\n  a: { type: code }`),
      "r a ",
    );
    await vi.waitUntil(async () => (await holder.call("get", "r")).waiting.length > 0, 20_000);
    expect(await inNewProcess(path, "resume", "r", { answer: "approve" })).toMatchObject({
      status: "running",
    });
    await holder.reached("r ship ");
    expect(namesOn(path)).toEqual(["a", "ship"]);
  });

  test.each(["live", "killed"])("another process cancels a run whose holder is %s", async (fate) => {
    const path = freshPath();
    const holder = await stuckAt(path, await graphOf(FIVE_IN_A_ROW), "r b ");
    if (fate === "killed") await holder.kill();
    expect(await inNewProcess(path, "cancel", "r")).toMatchObject({ status: "cancelled" });
    expect(namesOn(path)).toEqual(["a", "b", "lookup"]);
    if (fate === "live") await holder.reached("r lookup ");
  });

  test("runs in several processes lose nothing that they remember", async () => {
    const path = freshPath();
    const graph = await graphOf(`
nodes:
  a: { type: code, with: { value: "{{ input.task }}" }, remember: { key: lessons, append: true } }`);
    const workers = await workersOn(path, 3);
    const lessons = Array.from({ length: 150 }, (_, index) => `lesson ${index}`);
    await Promise.all(lessons.map((lesson, index) => workers[index % 3]?.call("run", graph, lesson)));
    const kept = (await openStore(path).memory("default", "test")).writes.map(({ value }) => value);
    expect((kept as string[]).toSorted()).toEqual(lessons.toSorted());
  });

  test("a chat goes on in each new process", async () => {
    const path = freshPath();
    const graph = await graphOf(CHAT);
    const turns: RunResult[] = [];
    for (const text of ["one", "two", "three"])
      turns.push(await inNewProcess(path, "run", graph, text, { thread: "t" }));
    expect(turns.map(({ output }) => output)).toEqual(
      [1, 3, 5].map((count) => `answer to ${count} messages`),
    );
  });

  const usersOn = async (worker: Worker): Promise<unknown[]> =>
    (await worker.call<Thread>("threads.get", "t")).messages.flatMap(({ role, content }) =>
      role === "user" ? content : [],
    );

  /** A process that is stuck in its answer to "stuck" on the thread "t". */
  async function stuckChat(path: string, graph: object): Promise<Worker> {
    const holder = await Worker.on(path, { hangAt: "^stuck" });
    holder.call("run", graph, "stuck", { id: "r", thread: "t" }).catch(() => {});
    await holder.reached("^stuck");
    return holder;
  }

  test("messages that two processes queue behind a run that is then killed all run, each one's in order", async () => {
    const path = freshPath();
    const graph = await graphOf(CHAT);
    const [holder, workers] = await Promise.all([stuckChat(path, graph), workersOn(path, 2)]);
    const texts = workers.map((_, side) => Array.from({ length: 10 }, (_, at) => `${side} ${at}`));
    const sent = workers.flatMap((worker, side) =>
      (texts[side] ?? []).map((text) => worker.call("run", graph, text, { thread: "t", onBusy: "queue" })),
    );
    await holder.kill();
    expect((await Promise.all(sent)).map(({ status }) => status)).toEqual(Array(20).fill("ok"));
    const [first, ...later] = (await usersOn(workers[0] as Worker)) as string[];
    expect([first, ...["0", "1"].map((side) => later.filter((text) => text.startsWith(side)))]).toEqual([
      "stuck",
      ...texts,
    ]);
  });

  test.each(["live", "killed"])(
    "two processes interrupt a run whose holder is %s, and lose no message",
    async (fate) => {
      const path = freshPath();
      const graph = await graphOf(CHAT);
      const [holder, workers] = await Promise.all([stuckChat(path, graph), workersOn(path, 2)]);
      if (fate === "killed") await holder.kill();
      const texts = [..."abcdef"];
      const results = await Promise.all(
        texts.map((text, at) =>
          workers[at % 2]?.call("run", graph, text, { thread: "t", onBusy: "interrupt" }),
        ),
      );
      const [first, ...later] = (await usersOn(workers[0] as Worker)) as string[];
      expect([first, later.toSorted()]).toEqual(["stuck", texts]);
      expect(results[texts.indexOf(later.at(-1) as string)]).toMatchObject({ status: "ok" });
      expect(await openStore(path).get("r")).toMatchObject({ status: "cancelled" });
    },
  );

  test("a thread that another process deletes in mid-run begins anew", async () => {
    const path = freshPath();
    const graph = await graphOf(CHAT);
    const holder = await stuckChat(path, graph);
    await inNewProcess(path, "threads.delete", "t");
    expect(await openStore(path).list()).toEqual([]);
    expect(await holder.call("run", graph, "anew", { thread: "t" })).toMatchObject({
      output: "answer to 1 messages",
    });
  });

  test("processes that set up one store at the same moment all get to use it", async () => {
    const graph = await graphOf("nodes: { a: { type: code } }");
    const workers = await workersOn(freshPath(), 4);
    for (let round = 0; round < 10; round++) {
      const path = freshPath();
      const at = soon();
      await Promise.all(
        workers.map(async (worker) => {
          await worker.callAt(at, "open", path, {});
          await worker.call("run", graph, "go");
        }),
      );
      expect(await openStore(path).list({ status: "ok" })).toHaveLength(workers.length);
    }
  });
}
