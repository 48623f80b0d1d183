import { serveGraphs } from "@graph/mcp/server";
import { expect, onTestFinished, test } from "vitest";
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
