import { Readable } from "node:stream";
import { mcp } from "@graph/mcp";
import { run } from "@graph/runtime";
import { expect, test } from "vitest";
import { plainServer, tool } from "./plain-server.ts";

const SLOW = { type: "object", properties: { word: { type: "string", pattern: "^(a+)+$" } } };
const WORD = { word: `${"a".repeat(100)}!` };

function* endless() {
  for (;;) yield "a".repeat(2 ** 20);
}

/** Calls the one tool of a server, which answers a call with `answer`. */
async function errorOf(fields, answer) {
  const { url } = await plainServer({
    pages: [[tool("t", fields)]],
    intercept: ({ method, response, send }) => method === "tools/call" && answer(response, send),
  });
  const tools = { s: { mcp: { url } } };
  const graph = { graph: 1, tools, nodes: { call: { type: "tool", tool: "s.t", with: WORD } } };
  return (await run(graph, "go", { toolSources: [mcp()] })).error?.message;
}

test.each(["application/json", "text/event-stream"])("an endless %s response is cut off", async (type) => {
  const answer = (response) =>
    Readable.from(endless()).pipe(response.writeHead(200, { "content-type": type }));
  expect(await errorOf({}, answer)).toContain("more than 16 MB");
});

test.each(["inputSchema", "outputSchema"])("a pattern in a server's %s does not backtrack", async (key) => {
  const answer = (_, send) => send({ result: { content: [], structuredContent: WORD } });
  expect(await errorOf({ [key]: SLOW }, answer)).toContain("does not match the pattern");
});
