import { mcp } from "@graph/mcp";
import { serveGraphs } from "@graph/mcp/server";
import { run } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";
import { plainServer } from "./plain-server.ts";
import { connect, GENERATIONS, graph, textOf } from "./support.ts";

test("a client is told where a run failed, and not what a checker printed", async () => {
  const guarded = graph("guarded", {
    check: { type: "command", command: ["sh", "-c", "echo DRAFT >&2; exit 1"] },
  });
  const { url, close } = await (await serveGraphs([guarded])).listen({ token: false });
  onTestFinished(close);
  const { call } = await connect(GENERATIONS[0], url);
  const failed = await call("guarded", {});
  const { id } = failed._meta["graph/run"];
  expect(textOf(failed)).toContain(`Run ${id} failed at "check" (command-failed).`);
  expect(JSON.stringify([failed, await call("get_run", { id })])).not.toContain("DRAFT");
});

test.each(["2025", "2026"])("a server of %s is told the run of each call", async (generation) => {
  const told = [];
  const intercept = ({ method, params }) =>
    void (method === "tools/call" && told.push(params._meta["graph/run"]));
  const { url } = await plainServer({ generation, intercept });
  const source = graph("g", { call: { type: "tool", tool: "s.look" } }, { tools: { s: { mcp: { url } } } });
  await run(source, {}, { toolSources: [mcp()], id: "r1", namespace: "acme" });
  expect(told).toEqual([{ id: "r1", namespace: "acme" }]);
});

test("a tenant's token is refused, even where none is needed", async () => {
  const { url, close } = await (await serveGraphs([graph("g", { done: { type: "output" } })])).listen({
    token: false,
  });
  onTestFinished(close);
  const response = await fetch(url, {
    method: "POST",
    headers: { authorization: "Bearer graph_tenant_0_0" },
  });
  expect(response.status).toBe(401);
});
