import { type Context, createRuntime, defineGraph } from "@graph/runtime";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { dynamicTool, jsonSchema, type ModelMessage, type ToolSet, tool } from "ai";
import { type } from "arktype";
import * as v from "valibot";
import { expectTypeOf } from "vitest";
import { z } from "zod";

declare const context: Context;
declare const messages: ModelMessage[];
declare const toolSet: ToolSet;

const dated = z.object({ at: z.string().transform((text) => new Date(text)) });
expectTypeOf(await context.model({ prompt: "When?", output: dated })).toEqualTypeOf<{ at: Date }>();
expectTypeOf(await context.model({ messages, output: type({ n: "number" }) })).toEqualTypeOf<{ n: number }>();
const counted = toStandardJsonSchema(v.object({ n: v.number() }));
expectTypeOf(await context.model({ messages, output: counted })).toEqualTypeOf<{ n: number }>();
await context.model(messages);
await context.model([{ role: "user", content: "Hi", id: "1" }]);
await context.model({ prompt: "How many?", output: { n: "number" } });
// @ts-expect-error: it asks nothing
await context.model({ system: "Be brief." });

const double = tool({ inputSchema: z.object({ n: z.number() }), execute: ({ n }) => n * 2 });
const loose = dynamicTool({ inputSchema: jsonSchema({}), execute: () => 1 });
createRuntime({ tools: { double, loose } });
createRuntime({ tools: toolSet });
createRuntime({
  tools: [
    { name: "double", ...double },
    { name: "own", description: "", input: {}, run: (args, { key }) => [args, key] },
  ],
});
// @ts-expect-error: in a list it needs a name
createRuntime({ tools: [double] });

defineGraph({
  name: "doubling",
  state: { last: "number" },
  tools: {
    double,
    loose,
    asked: { run: double, approve: true },
    noted: { ...double, writes: ["last"] },
    own: {
      input: z.object({ n: z.number() }),
      writes: ["last"],
      run: ({ n }, { update }) => update({ last: n }),
    },
  },
  nodes: { call: { type: "tool", tool: "double", with: { n: 2 } } },
});
