import { run } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph } from "./support.ts";

const input = { type: "object", properties: {} };
const PAY = { name: "pay", description: "Pays.", run: () => "Paid." };
const paying = (entry: object) => graph({ a: { type: "tool", tool: "pay" } }, { tools: { pay: entry } });

test.each([
  [{ input, approve: true }, 'write "approve: true" in the graph, under "tools.pay"'],
  [{ input, approve: () => true }, 'has "approve"'],
  [{ input, needsApproval: true }, 'has "needsApproval"'],
  [{ inputSchema: input }, 'Name it "input"'],
  [{ parameters: input }, 'has "parameters"'],
])("a tool with %o is refused, whether it is registered or comes from a source", async (keys, advice) => {
  const tools = [{ ...PAY, ...keys }];
  await expect(async () => run(paying({}), "go", { tools })).rejects.toThrow(advice);
  const toolSources = [{ apiVersion: 1, kind: "mcp", open: () => ({ tools }) }];
  const { error } = await run(paying({ mcp: { command: "unused" } }), "go", { toolSources });
  expect(error).toMatchObject({ code: "invalid-tool", message: expect.stringContaining(advice) });
});

test("a tool may have fields and methods of its own", async () => {
  class Bank {
    name = "pay";
    description = "Pays.";
    parameters = { currency: "EUR" };
    schema = "public";
    needsApproval = false;
    approve = () => "Paid.";
    run() {
      return this.approve();
    }
  }
  for (const tool of [new Bank(), { ...PAY, input, parameters: input, calls: [] }])
    expect((await run(paying({}), "go", { tools: [tool] })).output).toBe("Paid.");
});
