import { mcp } from "@graph/mcp";
import { run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { plainServer, tool } from "./plain-server.ts";
import { GENERATIONS, graph, model } from "./support.ts";

const taking = (word) => tool("bad", { inputSchema: { type: "object", properties: { word } } });
const giving = (word) => tool("bad", { outputSchema: { type: "object", properties: { word } } });

async function runOn(url, node, entry = {}) {
  const provider = model(["shop__look"]);
  const warnings = [];
  const onEvent = ({ event, message }) => event === "warning" && warnings.push(message);
  const source = graph("caller", { node }, { tools: { shop: { mcp: { url }, ...entry } } });
  const result = await run(source, {}, { toolSources: [mcp()], providers: [provider], onEvent });
  return { ...result, warnings, offered: provider.requests[0]?.tools.map(({ name }) => name) };
}

const agent = (...tools) => ({ type: "agent", model: "test/model", prompt: "Look.", tools });
const call = (name) => ({ type: "tool", tool: `shop.${name}`, with: { word: "a" } });

describe.each(GENERATIONS)("a server of %s", (generation) => {
  test.each([
    ["no input schema", [{ name: "bad" }], "it is missing"],
    ["an input that is a list", [tool("bad", { inputSchema: { type: "array" } })], 'must be "object"'],
    [
      "a list of properties",
      [tool("bad", { inputSchema: { type: "object", properties: [null] } })],
      "#/properties",
    ],
    ["a property that is null", [taking(null)], "#/properties/word is not a schema"],
    ["an unknown type", [taking({ type: "strng" })], '#/properties/word/type cannot be "strng"'],
    ["a choice among nothing", [taking({ anyOf: [] })], "anyOf cannot be []"],
    [
      "800 levels",
      [
        taking(
          Array(800)
            .fill(0)
            .reduce((a) => ({ properties: { a } }), {}),
        ),
      ],
      "too deeply",
    ],
    ["a broken pattern", [taking({ pattern: "(" })], "pattern cannot be"],
    ["a reference to nothing", [taking({ $ref: "#/$defs/gone" })], "#/$defs/gone"],
    ["an output schema that is text", [tool("bad", { outputSchema: "object" })], "output schema"],
    ["an output that refers to nothing", [giving({ $ref: "#/gone" })], "output schema"],
    ["a namesake", [tool("bad"), tool("bad", { description: "Another." })], "different tools"],
  ])("keeps its other tools if one has %s", async (_, faulty, reason) => {
    const { url, seen } = await plainServer({
      generation,
      pages: [[tool("look"), ...faulty], [tool("last")]],
    });
    expect(await runOn(url, agent("shop"))).toMatchObject({
      status: "ok",
      offered: ["shop__look", "shop__last"],
      warnings: [expect.stringContaining(reason)],
    });
    expect((await runOn(url, call("last"), { only: ["last", "bad"] })).output).toBe("Did last.");
    expect((await runOn(url, call("bad"))).error.code).toMatch(/^invalid-(tool|arguments)$/);
    expect(seen.calls).toEqual(["look", "last"]);
  });

  test("may list things that have no name, and faults that Graph never meets", async () => {
    const sloppy = tool("look", { description: null, outputSchema: null, annotations: 5, icons: "none" });
    const recursive = tool("tree", {
      inputSchema: { type: "object", properties: { a: { $ref: "#" }, b: { pattern: "^(?!x)\\w+$" } } },
    });
    const pages = [[null, tool(7), tool(""), sloppy, sloppy, recursive]];
    const { offered, warnings } = await runOn((await plainServer({ generation, pages })).url, agent("shop"));
    expect(offered).toEqual(["shop__look", "shop__tree"]);
    expect(warnings).toHaveLength(3);
  });
});

test.each([{ description: 5 }, { exclusiveMaximum: "3" }, { patternProperties: { "(": {} } }])(
  "a tool with %j, for which a vendor may refuse the whole request, is kept from the model",
  async (word) => {
    const { url } = await plainServer({ pages: [[tool("look"), taking(word)]] });
    expect(await runOn(url, agent("shop"))).toMatchObject({
      offered: ["shop__look"],
      warnings: [expect.stringContaining(`${Object.keys(word)} cannot be`)],
    });
  },
);

test("of two tools that a model could not tell apart, it gets the first, and a node can call either", async () => {
  const { url } = await plainServer({ pages: [[tool("look"), tool("a.b"), tool("a__b")]] });
  expect(await runOn(url, agent("shop"))).toMatchObject({
    offered: ["shop__look", "shop__a__b"],
    warnings: [expect.stringContaining('"shop.a__b" is left out')],
  });
  expect((await runOn(url, call("a__b"))).output).toBe("Did a__b.");
});

test("an agent that names a faulty tool fails with the fault, and one that leaves it out hears nothing", async () => {
  const { url } = await plainServer({ pages: [[tool("look"), { name: "bad" }]] });
  expect((await runOn(url, agent("shop.look", "shop.bad"))).error).toMatchObject({
    code: "invalid-tool",
    message: 'The tool "shop.bad" cannot be used. Its input schema is faulty: it is missing.',
  });
  expect((await runOn(url, agent("shop"), { only: ["look"] })).warnings).toEqual([]);
});

test("a tool whose fault lies in an argument that is not given still works by its name", async () => {
  const inputSchema = { type: "object", properties: { other: { $ref: "#/gone" } } };
  const { url } = await plainServer({ pages: [[tool("look", { inputSchema })]] });
  expect((await runOn(url, call("look"))).output).toBe("Did look.");
  expect((await runOn(url, agent("shop"), { only: ["look"] })).offered).toEqual(["shop__look"]);
});

test("a tool that asks for a header which cannot be sent is not called", async () => {
  const pages = [[taking({ type: "string", "x-mcp-header": "two words" })]];
  const { url } = await plainServer({ generation: "2026", pages });
  expect((await runOn(url, call("bad"))).error.message).toContain("x-mcp-header");
});

test("a thousand faulty tools give a few warnings", async () => {
  const pages = [[tool("look"), ...Array.from({ length: 1000 }, (_, at) => ({ name: `bad${at}` }))]];
  const { warnings } = await runOn((await plainServer({ pages })).url, call("look"));
  expect(warnings.slice(10)).toEqual(['990 more faulty tools are left out of "shop".']);
});
