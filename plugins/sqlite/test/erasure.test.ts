import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createRuntime } from "@graph/runtime";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { filesBeside, freshPath, openStore, withConnection } from "./folders.ts";
import { createRun } from "./samples.ts";

const CHAT = {
  graph: 1,
  name: "chat",
  state: { said: { type: "array", reduce: "append", scope: "thread", default: [] } },
  nodes: { note: { type: "code", writes: ["said"] } },
};

/** A holder's file is empty, and to close it would unlock it. */
const bytesBeside = (path: string): string =>
  filesBeside(path)
    .filter((file) => /\.db(-wal)?$/.test(file))
    .map((file) => readFileSync(join(dirname(path), file), "latin1"))
    .join();

test.each([
  ["namespace", (name: string) => ({ namespace: name })],
  ["thread", (name: string) => ({ namespace: "shared", thread: name })],
])(
  "an erased %s leaves no byte in the file or its log, though another store has them open",
  async (kind, placeOf) => {
    const path = freshPath();
    const [store, other] = [openStore(path), openStore(path)];
    const runtime = createRuntime({
      store,
      handlers: { note: (_, context) => context.update({ said: context.input.task }) },
    });
    for (let turn = 0; turn < 30; turn++) {
      for (const name of ["ada", "bob"]) {
        // Small ones lie in their events, and large ones apart.
        const text = `number-of-${name} `.repeat(turn % 3 ? 1 : 2000) + turn;
        const { error } = await runtime.run(CHAT, text, {
          thread: "t",
          ...placeOf(name),
          id: `run-of-${name}-${turn}`,
        });
        expect(error).toBeUndefined();
      }
      if (turn === 10) await runtime.prune();
    }
    await runtime.fork("run-of-ada-29", { from: "note" });
    await runtime.run(CHAT, "dry", { thread: "t", ...placeOf("ada"), dryRun: true });
    if (kind === "namespace")
      await store.swapRecord(
        { kind: "reply", key: "k", namespace: "ada", value: "number-of-ada" },
        undefined,
        0,
      );
    await other.list();
    expect(bytesBeside(path)).toContain("number-of-ada");

    await runtime.erase(placeOf("ada"));
    expect(bytesBeside(path).match(/\w+-of-ada/)).toBeNull();
    expect(await other.list()).toHaveLength(19);
    for (const [name, turns] of [
      ["ada", 1],
      ["bob", 31],
    ] as const)
      expect((await runtime.run(CHAT, "again", { thread: "t", ...placeOf(name) })).state.said).toHaveLength(
        turns,
      );
  },
);

test.each([{ namespace: "ada" }, { namespace: "ada", thread: "t" }])(
  "erasing %j leaves no image that came with a run, a message or a tool's result",
  async (place) => {
    const path = freshPath();
    const store = openStore(path);
    // Small ones lie in their events, and large ones apart.
    const images = [300, 300_000].flatMap((size) =>
      ["files", "message", "tool"].map(() => `iVBORw0KGgoA${randomBytes(size).toString("base64")}`),
    );
    const [queue, seen] = [[...images], [] as string[]];
    const url = () => `data:image/png;base64,${queue.shift()}`;
    const runtime = createRuntime({
      store,
      providers: [
        {
          apiVersion: 1,
          name: "test",
          async *stream({ messages }) {
            seen.push(JSON.stringify(messages));
            const isAsking = seen.length % 2 === 1;
            yield isAsking
              ? { type: "tool_call", id: `c${seen.length}`, name: "look", args: {} }
              : { type: "text", text: "Seen." };
            yield { type: "finish", reason: isAsking ? "tool_calls" : "stop" };
          },
        },
      ],
      tools: [
        {
          name: "look",
          description: "Looks.",
          input: { type: "object" },
          run: (_, { show }) => show("Here.", [{ mediaType: "image/png", data: queue.shift() }]),
        },
      ],
    });
    const say = {
      type: "agent",
      model: "test/m",
      history: "chat",
      prompt: "{{ input.task }}",
      tools: ["look"],
    };
    const chat = {
      graph: 1,
      input: { task: "string", messages: "array" },
      state: { chat: { type: "array", reduce: "messages", scope: "thread" } },
      nodes: {
        add: { type: "transform", value: "{{ input.messages }}", set: { chat: "{{ result }}" }, next: "say" },
        say,
      },
    };
    await runtime.erase(place);
    const empty = bytesBeside(path).length;
    while (queue.length > 0) {
      const files = [{ url: url() }];
      const messages = [{ role: "user", content: [{ type: "image_url", image_url: { url: url() } }] }];
      const { error } = await runtime.run(
        chat,
        { task: "Look.", messages },
        { ...place, thread: "t", files },
      );
      expect(error).toBeUndefined();
    }
    expect(images.map((image) => seen.join().includes(image))).not.toContain(false);
    // Rows may be packed, so the size of the files tells what a search cannot.
    expect(bytesBeside(path).length).toBeGreaterThan(empty + 900_000);
    await runtime.erase(place);
    const after = bytesBeside(path);
    expect(after.length).toBe(empty);
    expect(images.filter((image) => after.includes(image.slice(100, 130)))).toEqual([]);
    const rows = withConnection(path, (file) =>
      ["journal", "chunks", "threads"].flatMap((table) => file.prepare(`SELECT 1 FROM ${table}`).all()),
    );
    expect(rows).toEqual([]);
  },
);

test("a reader that keeps the log in use fails the erasure, which can be repeated", async () => {
  const path = freshPath();
  const store = openStore(path, { busyTimeoutMs: 20 });
  const lease = createRun(store, "run-of-ada");
  store.append(lease, (await store.get(lease.id))?.length ?? 0, [], {
    progress: { status: "ok", updatedAt: 1 },
  });
  const runtime = createRuntime({ store });
  const reader = new DatabaseSync(path);
  reader.exec("BEGIN; SELECT * FROM runs");
  await expect(runtime.erase({ namespace: "n" })).rejects.toMatchObject({ code: "not-wiped" });
  expect(bytesBeside(path)).toContain("run-of-ada");
  reader.exec("COMMIT");
  expect(await runtime.erase({ namespace: "n" })).toMatchObject({ runs: 0 });
  reader.close();
  expect(bytesBeside(path)).not.toContain("run-of-ada");
});

test("erasing a thread neither rewrites the file nor waits for a reader", () => {
  const path = freshPath();
  const store = openStore(path, { busyTimeoutMs: 20 });
  createRun(store, "run-of-ada");
  withConnection(path, (reader) => {
    // A rewrite would raise this number.
    const version = () => reader.prepare("PRAGMA schema_version").get();
    const before = version();
    reader.exec("BEGIN; SELECT * FROM runs");
    store.erase({ namespace: "n", thread: "t" });
    reader.exec("COMMIT");
    expect(version()).toEqual(before);
  });
});

test("erasures that come together share one rewrite", async () => {
  const path = freshPath();
  const runtime = createRuntime({ store: openStore(path) });
  // Each rewrite raises this number by one.
  const version = () =>
    withConnection(path, (file) => file.prepare("PRAGMA schema_version").get()?.schema_version);
  const before = Number(version());
  await Promise.all(["a", "b", "c", "d"].map((namespace) => runtime.erase({ namespace })));
  expect(version()).toBe(before + 1);
});

test("a file that two runs share is stored once, and its erasure leaves no byte", async () => {
  const path = freshPath();
  const runtime = createRuntime({ store: openStore(path) });
  const keep = {
    graph: 1,
    input: { file: "media" },
    nodes: { keep: { type: "transform", value: "{{ input.file }}" } },
  };
  const file = new Blob(["picture-of-ada ".repeat(2000)]);
  for (const thread of ["a", "b"]) await runtime.run(keep, file, { thread });
  const sizes = withConnection(path, (database) =>
    database.prepare("SELECT length(bytes) AS size FROM chunks").all(),
  );
  expect(sizes).toEqual([{ size: file.size }]);
  await runtime.erase({ namespace: "default", thread: "a" });
  expect(bytesBeside(path)).toContain("picture-of-ada");
  await runtime.erase({ namespace: "default", thread: "b" });
  expect(bytesBeside(path)).not.toContain("picture-of-ada");
});
