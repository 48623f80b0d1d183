import { createRuntime, defineGraph, load, memoryStore, run } from "@graph/runtime";
import { describe, expect, it } from "vitest";
import { z } from "zod";

const asking = (word: string) =>
  defineGraph({
    name: "asking",
    input: z.object({ n: z.number() }),
    nodes: {
      ask: { type: "human", prompt: "Go on?", next: "say" },
      say: { type: "code", run: () => word },
    },
  });

describe("inline code", () => {
  it("is each run's own, though the plans are equal", async () => {
    const runtime = createRuntime();
    const [a, b] = [await runtime.run(asking("a"), { n: 1 }), await runtime.run(asking("b"), { n: 1 })];
    expect(await runtime.plan(a.id)).toEqual(await runtime.plan(b.id));
    expect(await runtime.resume(a.id, { answer: {} })).toMatchObject({ output: "a" });
    expect(await runtime.resume(b.id, { answer: {} })).toMatchObject({ output: "b" });
    expect(await runtime.fork(a.id, { from: "say" })).toMatchObject({ output: "a" });
  });

  it("comes from the graph that another runtime is given", async () => {
    const store = memoryStore();
    const { id } = await run(asking("a"), { n: 1 }, { store });
    const other = createRuntime({ store });
    await other.run(asking("b"), { n: 1 });
    await expect(other.resume(id, { answer: {} })).rejects.toThrow(/nodes\.say\.run.*graphs: \[graph\]/);
    const unsure = createRuntime({ store, graphs: [asking("a"), asking("b")] });
    await expect(unsure.resume(id, { answer: {} })).rejects.toThrow('2 graphs named "asking"');
    const given = createRuntime({ store, graphs: [asking("a")] });
    expect(await given.resume(id, { answer: {} })).toMatchObject({ output: "a" });
  });
});

describe("a mistake", () => {
  it("is reported at its key, in a child too", async () => {
    const child = defineGraph({ nodes: { a: { type: "transform", value: "{{ input.tsak }}" } } });
    await expect(
      load(defineGraph({ name: "g", nodes: { c: { type: "graph", file: child } } })),
    ).rejects.toThrow(
      /^defineGraph\("g"\), at nodes\.c\.file\.nodes\.a\.value: error unknown-name: .*"task"/,
    );
  });
});
