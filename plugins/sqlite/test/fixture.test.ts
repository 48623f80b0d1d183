import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freshPath, openStore, withConnection } from "./folders.ts";
import { effectsOn, inNewProcess, namesOn } from "./processes/worker.ts";

const FIXTURE = join(import.meta.dirname, "fixtures", "version-1.db");

function copy(): string {
  const path = freshPath();
  copyFileSync(FIXTURE, path);
  return path;
}

test("the version 1 file lists its runs, and holds no absolute path", async () => {
  const runs = await openStore(copy()).list();
  expect(runs.map(({ id, status }) => `${id} ${status}`)).toEqual([
    "crashed running",
    "packed paused",
    "turn-2 ok",
    "turn-1 ok",
    "failed failed",
    "paused paused",
  ]);
  expect(readFileSync(FIXTURE, "latin1").match(/"(dir|file)":"([A-Za-z]+:|\/)[^"]*/g)).toBeNull();
});

test("its paused run takes an approval", async () => {
  const path = copy();
  const result = await inNewProcess(path, "resume", "paused", { answer: "approve" });
  expect(result).toMatchObject({ status: "ok", output: "answer to 5 messages", usage: { modelCalls: 3 } });
  expect(namesOn(path)).toEqual(["email", "model"]);
});

test("its crashed run goes on in the middle of the agent, under the key that it had", async () => {
  const path = copy();
  expect(await inNewProcess(path, "resume", "crashed")).toMatchObject({ output: "answer to 5 messages" });
  expect(effectsOn(path)).toMatchObject([{ name: "email", key: "crashed:1:2.1" }, { name: "model" }]);
});

test("its packed run goes on", async () => {
  const path = copy();
  const packed = "SELECT 1 FROM journal WHERE typeof(events) = 'blob'";
  expect(withConnection(path, (file) => file.prepare(packed).all())).toHaveLength(1);
  expect((await inNewProcess(path, "resume", "packed")).output).toBe("A long draft. ".repeat(400));
});

test("its failed run goes on from the failed node", async () => {
  const path = copy();
  expect(await inNewProcess(path, "resume", "failed")).toMatchObject({ results: { a: "a", b: "b" } });
  expect(namesOn(path)).toEqual(["b"]);
});

test("its thread and its memory take another turn", async () => {
  const path = copy();
  const store = openStore(path);
  const plan = await store.plan((await store.get("turn-2"))?.planHash ?? "");
  const { state } = await inNewProcess(path, "run", { plan }, "more", { thread: "t" });
  const replies = [1, 3, 5].map((count) => `answer to ${count} messages`);
  const said = ["task of turn-1", "task of turn-2", "more"].flatMap((text, turn) => [text, replies[turn]]);
  expect(state.chat).toMatchObject(said.map((content) => ({ content })));
  expect((await store.memory("default", "chat")).writes.flatMap(({ value }) => value)).toEqual(replies);
});
