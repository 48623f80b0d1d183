import { assertOk, createRuntime, load, type RunResult, run } from "@graph/runtime";
import { expectTypeOf } from "vitest";

const runtime = createRuntime();
const graph = await load<{ city: string; days?: number }, { forecast: string }>("weather");
const result = await runtime.run(graph, { city: "Oslo" });

// @ts-expect-error: it may be null
result.output.forecast;
// @ts-expect-error: it may be absent
result.error.message;
if (result.ok) expectTypeOf(result.output).toEqualTypeOf<{ forecast: string }>();
else expectTypeOf(result.error.message).toBeString();
if (result.status === "ok") expectTypeOf(result.output.forecast).toBeString();
if (result.status === "paused") expectTypeOf(result.output).toBeNull();
expectTypeOf(assertOk(result).output).toEqualTypeOf<{ forecast: string }>();

const { ok, output } = await runtime.resume(result.id);
if (ok) expectTypeOf(output).toEqualTypeOf<{ forecast: string }>();
for await (const event of runtime.stream(graph, "Oslo")) {
  if (event.event === "end" && event.result.ok) expectTypeOf(event.result.output.forecast).toBeString();
}

// @ts-expect-error: the input is required
await runtime.run(graph);
// @ts-expect-error: the input is required
await run(graph, undefined, { dryRun: true });
// @ts-expect-error: the input is required
runtime.stream(graph);
// @ts-expect-error: a field is missing
await run(graph, { days: 2 });
// @ts-expect-error: a field is misspelt
await run(graph, { city: "Oslo", dais: 2 });
// @ts-expect-error: text cannot fill two fields
await run(await load<{ from: string; to: string }>("trip"), "Oslo");
await run(await load<{ days?: number }>("outlook"));
await run(await load<{ by: "id"; id: number } | { by: "name"; name: string }>("find"), { by: "id", id: 1 });

expectTypeOf(assertOk(await run("weather")).output).toBeUnknown();
expectTypeOf(assertOk(await run(await load("weather"), { any: "thing" })).output).toBeUnknown();
expectTypeOf(assertOk(await runtime.get("id")).output).toBeUnknown();
const loose: RunResult = await run("weather", "Oslo");
expectTypeOf(loose.output).toBeAny();
