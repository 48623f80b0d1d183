import { assertOk, createRuntime, defineGraph, load, type Media, run, type Tool } from "@graph/runtime";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { tool } from "ai";
import { type } from "arktype";
import * as v from "valibot";
import { expectTypeOf } from "vitest";
import { z } from "zod";

const end = { type: "output" } as const;
declare const registered: Tool;

const child = defineGraph({ input: type({ n: "number" }), nodes: { end } });
const graph = defineGraph({
  input: z.object({ city: z.string(), days: z.number().default(3) }),
  output: toStandardJsonSchema(v.object({ forecast: v.string() })),
  state: {
    notes: { type: z.array(z.string()), reduce: "append" },
    most: { type: z.number().default(0), reduce: (a, b) => Math.max(a, b) },
    last: z.string(),
    mood: "good|bad",
  },
  defaults: { model: "a/b", max_items: 3 },
  tools: {
    look: {
      input: z.object({ at: z.string().transform((text) => new Date(text)) }),
      run: (args) => expectTypeOf(args).toEqualTypeOf<{ at: Date }>(),
    },
    plain: {
      input: { id: "integer", "tags?": ["string"] },
      run: (args) => expectTypeOf(args).toEqualTypeOf<{ id: number; tags?: string[] }>(),
    },
    bare: (_args, context) => context.key,
    sdk: tool({ inputSchema: z.object({ a: z.string() }), execute: async ({ a }) => a }),
    registered,
    child: { graph: child },
  },
  nodes: {
    ask: { type: "agent", prompt: "?", output: { a: "string" }, next: { yes: "work", no: { to: ["end"] } } },
    work: {
      type: "code",
      output: { size: "s|m" },
      run(_args, context) {
        expectTypeOf(context.input.days).toBeNumber();
        expectTypeOf(context.state).toEqualTypeOf<
          Readonly<{ notes: string[]; most: number; last: string | null; mood: "good" | "bad" | null }>
        >();
        context.update({ notes: "one", mood: "bad" });
        // @ts-expect-error: no such field
        context.update({ note: "one" });
        return { size: "s" };
      },
      next: ["all", "ask"],
    },
    all: { type: "map", over: [1], each: { type: "code", run: (_, { input }) => input.city.length } },
    inner: { type: "graph", file: child, on_failure: { next: "end" } },
    end,
  },
});

const result = assertOk(await run(graph, { city: "Oslo" }));
expectTypeOf(result.output).toEqualTypeOf<{ forecast: string }>();
expectTypeOf(result.state.notes).toEqualTypeOf<string[]>();
expectTypeOf(assertOk(await run(await load(graph), "Oslo")).output.forecast).toBeString();
expectTypeOf(
  assertOk(await createRuntime({ graphs: [graph] }).resume("id", { graph })).output.forecast,
).toBeString();
// @ts-expect-error: the input is required
await run(graph);
// @ts-expect-error: a field is misspelt
await run(graph, { city: "Oslo", dais: 1 });
// @ts-expect-error: it takes a number
await run(child, { n: "1" });
// @ts-expect-error: the default input is a task
await run(defineGraph({ nodes: { end } }), { city: "Oslo" });

const fields = {
  kind: "a | b",
  "rows?": [{ type: "string", name: "string" }],
  count: { type: "integer", default: 1 },
  place: { title: "string", "zip?": { type: ["string", "null"] } },
} as const;
const plain = defineGraph({ input: fields, output: fields, nodes: { end } });
expectTypeOf(assertOk(await run(plain, { kind: "a", place: { title: "t" } })).output).toEqualTypeOf<{
  kind: "a" | "b";
  rows?: { type: string; name: string }[];
  count: number;
  place: { title: string; zip?: string | null };
}>();
// @ts-expect-error: not one of the choices
await run(plain, { kind: "c", place: { title: "t" } });

const whole = defineGraph({
  state: z.object({ a: z.string().optional(), b: z.number().default(0) }),
  nodes: { end },
});
expectTypeOf((await run(whole, "go")).state).toEqualTypeOf<{ a: string | null; b: number }>();

defineGraph({
  // @ts-expect-error: no such node
  start: "nope",
  nodes: {
    // @ts-expect-error: a misspelt type
    a: { type: "agnet", prompt: "?" },
    // @ts-expect-error: a misspelt key
    b: { type: "agent", promt: "?" },
    // @ts-expect-error: another type's key
    c: { type: "human", command: ["ls"] },
    // @ts-expect-error: no such node
    d: { type: "human", next: "nope" },
    // @ts-expect-error: no such node
    e: { type: "human", next: ["a", "nope"] },
    // @ts-expect-error: no such node
    f: { type: "human", next: { yes: "nope" } },
    // @ts-expect-error: no such node
    g: { type: "human", next: { yes: { to: "nope" } } },
    // @ts-expect-error: no such node
    h: { type: "code", run: (_args, _context) => 1, on_failure: { next: "nope" } },
    // @ts-expect-error: no such node
    i: { type: "human", reset: "nope" },
    // @ts-expect-error: the result does not fit its output
    j: { type: "code", output: z.object({ n: z.number() }), run: (_args) => ({ n: "1" }) },
    // @ts-expect-error: a misspelt key
    k: { type: "map", over: [], each: { type: "agent", promt: "?" } },
    // @ts-expect-error: a misspelt type of field
    l: { type: "agent", prompt: "?", output: { a: "strng" } },
    // @ts-expect-error: a misspelt key
    m: { type: "code", run: (_args) => 1, writs: "a" },
    n: { type: "receive", signal: "paid", output: z.object({ n: z.number() }), timeout: "1d", next: "o" },
    // @ts-expect-error: it names no signal
    o: { type: "receive" },
  },
});
// @ts-expect-error: a misspelt key
defineGraph({ inptu: {}, nodes: { end } });
// @ts-expect-error: a misspelt key
defineGraph({ tools: { a: { run: () => 1, aprove: true } }, nodes: { end } });
// @ts-expect-error: a misspelt key
defineGraph({ limits: { max_cots: 1 }, nodes: { end } });
// @ts-expect-error: a misspelt key
defineGraph({ defaults: { modle: "a/b" }, nodes: { end } });
defineGraph({ nodes: { a: { type: "code", run: async () => ({ size: "s" }), output: { size: "s|m" } } } });
defineGraph({
  nodes: { a: { type: "code", run: async () => {} }, b: { type: "code", run: (args): unknown => args } },
});
defineGraph({
  tools: {
    note: {
      writes: "notes",
      run(_args, { state, update }) {
        expectTypeOf(state.notes).toEqualTypeOf<string[]>();
        update({ notes: "one" });
        // @ts-expect-error: no such field
        update({ note: "one" });
      },
    },
    // @ts-expect-error: half of it is the AI SDK's
    mixed: { inputSchema: z.object({}), run: () => 1 },
    // @ts-expect-error: the other half
    other: { input: z.object({}), execute: () => 1 },
  },
  state: { notes: { type: z.array(z.string()), reduce: "append", scope: "thread", description: "Seen" } },
  nodes: { end },
});
defineGraph({ state: { a: { reduce: "./a.ts#add" }, b: { x: "string" }, c: ["string"] }, nodes: { end } });
// @ts-expect-error: a misspelt reducer
defineGraph({ state: { n: { type: z.number(), reduce: "summ" } }, nodes: { end } });
// @ts-expect-error: a misspelt key
defineGraph({ state: { n: { type: z.number(), reducer: "sum" } }, nodes: { end } });
// @ts-expect-error: a misspelt scope
defineGraph({ state: { n: { type: "number", scope: "thraed" } }, nodes: { end } });
defineGraph({
  state: { tags: ["string"] },
  // @ts-expect-error: a list of text
  nodes: { a: { type: "code", run: (_, { update }) => update({ tags: [1] }) } },
});
defineGraph({
  tools: { facts: { memory: "customer", only: ["search"] } },
  nodes: {
    a: { type: "agent", prompt: "Hi", handoff: true, default: "said", public: false, next: { said: "end" } },
    // @ts-expect-error: only an agent hands over
    b: { type: "transform", value: 1, handoff: true },
    end,
  },
});

const album = defineGraph({
  input: { cover: "media", "pages?": ["media"] },
  state: { seen: { type: ["media"], reduce: "append" } },
  nodes: {
    shrink: { type: "command", command: ["cat"], output: "media", next: "copy" },
    copy: {
      type: "code",
      output: { copy: "media" },
      run: async (_, { input, state, media }) => {
        expectTypeOf(input.cover).toEqualTypeOf<Media>();
        expectTypeOf(state.seen).toEqualTypeOf<Media[]>();
        return { copy: await media.put(await media.get(input.cover)) };
      },
    },
    // @ts-expect-error: a handler stores a file before it gives it
    bare: { type: "code", output: { copy: "media" }, run: () => ({ copy: new Blob([]) }) },
  },
});
await run(album, { cover: new Blob([]), pages: ["data:,a"] });
await run(album, new File([], "a.png"));
// @ts-expect-error: a run takes no path
await run(album, { cover: "a.png" });
// @ts-expect-error: its one field is text
await run(graph, new Blob([]));
