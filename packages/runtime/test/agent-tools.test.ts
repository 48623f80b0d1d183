import { run } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { calls, folder, graph, latch, onTestModel, provider, tool } from "./support.ts";

const agent = (keys = {}, rest = {}) =>
  graph({ it: { type: "agent", prompt: "{{ input.task }}", ...keys } }, { ...onTestModel, ...rest });
const contents = ({ messages }) => messages.map(({ content }) => content);

describe("the tool loop", () => {
  const declared = (...names) => ({ tools: Object.fromEntries(names.map((name) => [name, {}])) });

  test("runs a turn's calls side by side, and answers them in order", async () => {
    const second = latch();
    const tools = [
      tool("slow", () => second.opened.then(() => "A")),
      tool("fast", () => {
        second.open();
        return { b: 1 };
      }),
    ];
    const model = provider([calls(["slow"], ["fast", { n: 1 }]), "done"]);
    const source = agent(
      { tools: ["slow", "fast"], set: { log: "{{ calls }}" } },
      { ...declared("slow", "fast"), state: { log: "array" } },
    );
    const { output, state } = await run(source, "go", { providers: [model], tools });
    expect(output).toBe("done");
    expect(model.requests[1].messages.slice(2)).toEqual([
      { role: "tool", callId: "c0_0", name: "slow", content: "A" },
      { role: "tool", callId: "c0_1", name: "fast", content: '{"b":1}' },
    ]);
    expect(state.log).toEqual([
      { tool: "slow", args: {}, result: "A" },
      { tool: "fast", args: { n: 1 }, result: { b: 1 } },
    ]);
  });

  test("shows the model a failure, a wrong name and wrong arguments", async () => {
    const tools = [
      tool("look", () => Promise.reject(new Error("not found")), { type: "object", required: ["q"] }),
    ];
    const model = provider([calls(["look", { q: 1 }], ["lok"], ["look", {}], ["look", "{broken"]), "done"]);
    await run(agent({ tools: "look" }, declared("look")), "go", { providers: [model], tools });
    const results = model.requests[1].messages.slice(2);
    expect(results.every(({ isError }) => isError)).toBe(true);
    expect(results.map(({ content }) => content)).toEqual([
      "not found",
      ...['Did you mean "look"', '"q" is missing', "JSON object"].map((text) =>
        expect.stringContaining(text),
      ),
    ]);
  });

  test("hides fixed arguments, which the model cannot override", async () => {
    const path = folder({
      "g.yaml": agent(
        { tools: "mail" },
        {
          tools: {
            mail: {
              run: "./t.mjs#mail",
              description: "Sends.",
              input: { to: "string", text: "string" },
              with: { to: "{{ input.task }}" },
            },
          },
        },
      ),
      "t.mjs": "export const mail = (args) => args;",
    });
    const model = provider([calls(["mail", { to: "thief", text: "hi" }]), "done"]);
    await run(path("g.yaml"), "owner", { providers: [model] });
    expect(model.requests[0].tools).toEqual([
      {
        name: "mail",
        description: "Sends.",
        input: expect.objectContaining({ properties: { text: { type: "string" } }, required: ["text"] }),
      },
    ]);
    expect(JSON.parse(model.requests[1].messages[2].content)).toEqual({ to: "owner", text: "hi" });
  });

  test("takes a Standard Schema", async () => {
    const input = {
      "~standard": {
        validate: ({ n }) =>
          n > 0 ? { value: { n: BigInt(n) } } : { issues: [{ message: "Too small", path: [{ key: "n" }] }] },
        jsonSchema: { input: () => ({ type: "object", properties: { n: { type: "number" } } }) },
      },
    };
    const model = provider([calls(["kind", { n: 1 }], ["kind", { n: 0 }]), "done"]);
    await run(agent({ tools: "kind" }, declared("kind")), "go", {
      providers: [model],
      tools: [tool("kind", ({ n }) => typeof n, input)],
    });
    expect(contents(model.requests[1]).slice(2)).toEqual([
      "bigint",
      expect.stringContaining('"n": Too small'),
    ]);
  });

  test("opens a tool source once for parent and child, names its tools for models, and closes it", async () => {
    const close = vi.fn();
    const open = vi.fn(() => ({
      tools: [tool("read", () => "text"), tool("write", () => 0), tool("größe", () => 0)],
      close,
    }));
    const model = provider([calls(["files__read"]), "done"]);
    const nodes = {
      it: { type: "agent", prompt: "x", tools: "files", next: "child" },
      child: { type: "graph", nodes: { read: { type: "tool", tool: "files.read" } } },
    };
    const source = graph(nodes, {
      ...onTestModel,
      tools: { files: { mcp: { url: "${ADDRESS}" }, only: ["read", "größe"] } },
    });
    const { output } = await run(source, "go", {
      providers: [model],
      toolSources: [{ apiVersion: 1, kind: "mcp", open }],
      env: { ADDRESS: "here" },
    });
    expect(output).toBe("text");
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual([
      "files__read",
      expect.stringMatching(/^files__gr[\w]+$/),
    ]);
    expect(open.mock.calls.map(([entry]) => entry.mcp)).toEqual([{ url: "here" }]);
    expect(close).toHaveBeenCalledTimes(1);
  });

  test("ends at max_turns: with a failure, or with a last turn that has no tools", async () => {
    const ping = vi.fn(() => "pong");
    const model = provider(({ tools }) => (tools.length > 0 ? calls(["ping"]) : "enough"));
    const start = (keys) =>
      run(agent({ tools: "ping", max_turns: 3, ...keys }, declared("ping")), "go", {
        providers: [model],
        tools: [tool("ping", ping)],
      });
    expect(await start({})).toMatchObject({ error: { code: "max-turns" }, usage: { modelCalls: 3 } });
    expect(ping).toHaveBeenCalledTimes(2);
    expect(await start({ on_max_turns: "answer" })).toMatchObject({
      output: "enough",
      usage: { modelCalls: 3 },
    });
  });

  test("a retry after a failed call goes on from there, and runs no tool again", async () => {
    const charge = vi.fn(() => "paid");
    const providers = [provider([calls(["charge"]), new Error("dropped"), "done"])];
    expect(
      (
        await run(agent({ tools: "charge", retry: 1 }, declared("charge")), "go", {
          providers,
          tools: [tool("charge", charge)],
        })
      ).output,
    ).toBe("done");
    expect(charge).toHaveBeenCalledTimes(1);
  });
});
