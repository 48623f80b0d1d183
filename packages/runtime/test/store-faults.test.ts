import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph, recorder } from "./support.ts";

/** A store in memory whose methods reject for as long as their names are in `broken`. */
function breakable(broken: Set<string>) {
  return new Proxy(memoryStore(), {
    get(store, name: string) {
      if (broken.has(name)) return () => Promise.reject(new Error(`${name} broke`));
      return typeof store[name] === "function" ? store[name].bind(store) : store[name];
    },
  });
}

const plain = graph({ a: { type: "transform", value: 1 } });

test("a release that fails hides neither an earlier error nor the result", async () => {
  const broken = new Set(["append", "release"]);
  const runtime = createRuntime({ store: breakable(broken) });
  await expect(runtime.run(plain, "go")).rejects.toThrow("append broke");

  broken.delete("append");
  const seen = recorder();
  expect((await runtime.run(plain, "go", seen)).output).toBe(1);
  expect(seen.named("warning")).toMatchObject([{ code: "lease-kept" }]);

  broken.clear();
  const { id } = await runtime.run(graph({ a: { type: "transform", value: 1, pause: "before" } }), "go");
  broken.add("inbox").add("release");
  await expect(runtime.resume(id)).rejects.toThrow("inbox broke");
});

test("a prune that fails leaves the run free for the next", async () => {
  const broken = new Set(["remove"]);
  const runtime = createRuntime({ store: breakable(broken) });
  const { id } = await runtime.run(plain, "go");
  await expect(runtime.prune()).rejects.toThrow("remove broke");
  broken.clear();
  expect(await runtime.prune()).toEqual([id]);
});

test("an answer that was stored and not taken says how to go on, and stands", async () => {
  const broken = new Set<string>();
  const runtime = createRuntime({ store: breakable(broken) });
  const { id } = await runtime.run(
    graph({ a: { type: "human", prompt: "?", next: { yes: [], no: [] } } }),
    "go",
  );
  broken.add("append");
  await expect(runtime.resume(id, { answer: "yes" })).rejects.toThrow("append broke");
  broken.clear();
  await expect(runtime.resume(id, { answer: "no" })).rejects.toThrow("resume it without an answer");
  expect((await runtime.resume(id)).output).toEqual({ choice: "yes" });
});
