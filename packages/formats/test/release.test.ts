import { createHash } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { formats } from "@graph/formats";
import { createRuntime, load } from "@graph/runtime";
import { createRuntime as createBareRuntime } from "@graph/runtime/bare";
import { toMermaid } from "@graph/spec";
import { expect, test } from "vitest";
import { openStore } from "../../../plugins/sqlite/test/folders.ts";
import { eventually, folder, serve } from "../../server/test/support.ts";
import { brief, RESUMES, restoreProject, SEEN } from "./release.ts";

function upgraded() {
  const dir = folder();
  return { dir, store: openStore(restoreProject(dir)) };
}

const digest = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);

test.each([
  ["with", formats],
  ["without", []],
])("%s its format, each run of 0.1.0 is at every step what it was then", async (_, given) => {
  const runtime = createRuntime({ formats: given, store: upgraded().store });
  expect((await runtime.list()).map(({ id }) => id)).toEqual(Object.keys(SEEN));
  for (const [id, { stored, steps, diagram }] of Object.entries(SEEN)) {
    const events = await runtime.events(id);
    const results = await Promise.all(events.map((_, at) => runtime.get(id, { upTo: at + 1 })));
    expect(brief(await runtime.get(id)), id).toEqual(stored);
    expect(results.map(brief).map(digest).join(" "), id).toBe(steps);
    expect(toMermaid(await runtime.plan(id), { events }), id).toBe(diagram);
  }
});

test("each unfinished run comes to what it did in 0.1.0, and its file does not count as changed", async () => {
  const heard = [];
  const runtime = createRuntime({
    formats,
    store: upgraded().store,
    listeners: [(event) => heard.push(event)],
  });
  for (const [id, options] of Object.entries(RESUMES))
    expect(brief(await runtime.resume(id, options)), id).toEqual(SEEN[id].resumed);
  expect(heard.filter(({ event }) => event === "warning")).toEqual([]);
});

test.each([
  ["looper-ok", "slogan.json", "judge"],
  ["designer-ok", "roomy.json", "last"],
  ["forge-ok", "desk.yaml", "helper"],
])("the plan of %s is upgraded to that of its file, and the run can be forked", async (id, file, from) => {
  const { dir, store } = upgraded();
  const runtime = createRuntime({ formats, store });
  const { plan } = await load(join(dir, file), { formats });
  // A plan of version 1 does not tell a default max_tokens from one that the file set.
  const known = JSON.stringify(plan, (key, value) => (key === "isMaxTokensDefault" ? undefined : value));
  expect(await runtime.plan(id)).toEqual({ ...JSON.parse(known), version: 1 });
  const fork = await runtime.fork(id, { from });
  expect((fork.ok ? fork : await runtime.resume(fork.id)).visits).toEqual(SEEN[id].stored.visits);
});

test("without its format a run is not resumed, and can be cancelled", async () => {
  const runtime = createRuntime({ store: upgraded().store });
  await expect(runtime.resume("forge-paused")).rejects.toMatchObject({ code: "unknown-format" });
  expect(await runtime.cancel("forge-paused")).toMatchObject({
    status: "cancelled",
    state: SEEN["forge-paused"].stored.state,
  });
});

test("where the format's package cannot be loaded either, a run shows what its journal says", async () => {
  const runtime = createBareRuntime({ store: upgraded().store });
  const result = await runtime.get("looper-ok");
  expect(brief(result)).toEqual({ ...SEEN["looper-ok"].stored, state: {} });
  expect(result.incomplete).toContain('"graph_looper" format');
  expect(brief(await runtime.get("designer-ok"))).toEqual(SEEN["designer-ok"].stored);
  expect((await runtime.cancel("forge-paused")).status).toBe("cancelled");
});

test("a graph that 0.1.0 compiled resumes its runs and starts new ones, with no format given", async () => {
  const { dir, store } = upgraded();
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(dir, "node_modules"));
  const { graph } = await import(join(dir, "compiled/desk/graph.ts"));
  const runtime = createBareRuntime({ store, graphs: [graph] });
  const resumed = await runtime.resume("forge-paused", RESUMES["forge-paused"]);
  expect(brief(resumed)).toEqual(SEEN["forge-paused"].resumed);
  const { id } = await runtime.run(graph, { tasks: [5] });
  expect(brief(await runtime.resume(id))).toEqual(SEEN["forge-ok"].stored);
});

test("a server takes over the runs that were cut off, and resumes the others when asked", async () => {
  const { dir, store } = upgraded();
  const { ok } = await serve(dir, { runtime: { store } });
  await ok("POST api/runs/forge-paused/resume", RESUMES["forge-paused"]);
  for (const id of ["designer-cut", "designer-tight-cut", "forge-cut", "forge-paused"])
    await eventually(async () => expect(brief(await ok(`GET api/runs/${id}`)), id).toEqual(SEEN[id].resumed));
});
