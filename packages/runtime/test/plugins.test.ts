import { createRuntime, ProviderError, run } from "@graph/runtime";
import { toolCases } from "@graph/runtime/testing";
import { describe, expect, test } from "vitest";
import { folder, graph, provider, tool, untilAborted } from "./support.ts";

const calling = (name, entry, rest = {}) =>
  graph({ call: { type: "tool", tool: name } }, { tools: { kit: entry }, ...rest });

const installed = (source) => ({
  "node_modules/kit/package.json": { name: "kit", type: "module", exports: { import: "./main.js" } },
  "node_modules/kit/main.js": source,
});

const giving = (body) => `export default (config, context) =>
  ({ apiVersion: 1, tools: [{ name: "ask", description: "", input: { type: "object" }, run: async () => (${body}) }] });`;

describe("a plugin", () => {
  test("is found from the graph's folder, and gets its config and that folder", async () => {
    const at = folder({
      ...installed(giving("[config, context.dir]")),
      "flows/a.graph.yaml": calling("kit.ask", { plugin: "kit", config: { port: "${PORT}" } }),
    });
    const { output } = await run(at("flows/a.graph.yaml"), "", { env: { PORT: "80" } });
    expect(output).toEqual([{ port: "80" }, at("flows")]);
  });

  test("may be a file, in CommonJS too", async () => {
    const at = folder({
      "kit.cjs": giving("7").replace("export default", "exports.default ="),
      "a.graph.yaml": calling("kit", { plugin: "./kit.cjs" }),
    });
    expect((await run(at("a.graph.yaml"), "")).output).toBe(7);
  });

  test("must have every tool that only names", async () => {
    const at = folder({
      ...installed(giving("7")),
      "a.graph.yaml": calling("kit.ask", { plugin: "kit", only: ["ask", "aks"] }),
    });
    expect((await run(at("a.graph.yaml"), "")).error.message).toMatch(/no tool "aks".*"only".*ask/);
  });

  test("of ours is found inside the toolkit", async () => {
    const at = folder({
      "node_modules/@graph/toolkit/package.json": { exports: { "./plugin-kit": "./kit.mjs" } },
      "node_modules/@graph/toolkit/kit.mjs": giving("7"),
      "a.graph.yaml": calling("kit", { plugin: "@graph/plugin-kit" }),
    });
    expect((await run(at("a.graph.yaml"), "")).output).toBe(7);
  });

  test.each([
    ["absent", "", /"absent" is not installed. Install it in/],
    ["@graph/plugin-absent", "", /not installed.*git URL and its tarballs/],
    ["kit", "export const tools = [];", /default export must be a function/],
    ["kit", "export default () => ({ apiVersion: 2 });", /apiVersion: 1, and "kit" gave 2/],
    ["kit", "export default () => ({ apiVersion: 1, tools: [{}] });", /not a tool plugin/],
    ["kit", "export default () => { throw new Error('no root'); };", /could not start: no root/],
  ])("%s that cannot work says why: %s", async (plugin, source, message) => {
    const at = folder({ ...installed(source), "a.graph.yaml": calling("kit", { plugin }) });
    const { error } = await run(at("a.graph.yaml"), "").catch((thrown) => ({ error: thrown }));
    expect(error.message).toMatch(message);
  });

  test("gets embeddings from a model of the graph, past a rate limit", async () => {
    const requests = [];
    const embedder = {
      ...provider([]),
      async embed(request) {
        if (requests.push(request) === 1)
          throw new ProviderError("rate-limited", "Wait.", { retryable: true, retryAfterMs: 1 });
        return { vectors: request.texts.map((text) => [text.length]) };
      },
    };
    const models = { small: { model: "test/mini", base_url: "http://127.0.0.1:1" } };
    const at = folder({
      ...installed(
        giving(`context.embeddings("small").then(async (e) => [e.model, await e.embed(["abc"])])`),
      ),
      "a.graph.yaml": calling("kit", { plugin: "kit" }, { models }),
    });
    const runtime = createRuntime({ providers: [embedder] });
    expect((await runtime.run(at("a.graph.yaml"), "")).output).toEqual(["test/mini", { vectors: [[3]] }]);
    expect(requests[1]).toEqual({ model: "mini", baseUrl: "http://127.0.0.1:1", apiKey: "", texts: ["abc"] });
    expect((await runtime.embeddings("small", { graph: at("a.graph.yaml") })).model).toBe("test/mini");
    await expect(createRuntime({ providers: [provider([])] }).embeddings("test/x")).rejects.toThrow(
      /no embeddings/,
    );
  });
});

describe("a provider plugin", () => {
  const asking = (entry) =>
    graph(
      {
        a: { type: "agent", model: "m", prompt: "Hi.", next: "b" },
        b: { type: "agent", model: "m", prompt: "Hi." },
      },
      { models: { m: { model: "org/big", ...entry } } },
    );

  test("is started once for a run, with its config", async () => {
    const at = folder({
      ...installed(`let starts = 0;
        export default (config) => (starts++, { apiVersion: 1, name: "kit", async *stream({ model }) {
          yield { type: "text", text: [config.region, model, starts].join() };
          yield { type: "finish", reason: "stop" };
        } });`),
      "a.graph.yaml": asking({ plugin: "kit", config: { region: "${REGION}" } }),
    });
    expect((await run(at("a.graph.yaml"), "", { env: { REGION: "eu" } })).output).toBe("eu,org/big,1");
  });

  test("that is missing, or has tools, fails the run before any call, and a mock does not need it", async () => {
    const at = folder({
      ...installed(giving("7")),
      "absent.graph.yaml": asking({ plugin: "absent" }),
      "tools.graph.yaml": asking({ plugin: "kit" }),
    });
    const absent = await run(at("absent.graph.yaml"), "");
    expect(absent).toMatchObject({ error: { code: "missing-package" }, usage: { modelCalls: 0 } });
    expect((await run(at("tools.graph.yaml"), "")).error.message).toContain('name it under "tools"');
    expect((await run(at("absent.graph.yaml"), "", { mock: { b: "mocked" } })).output).toBe("mocked");
  });

  test.each([{ plugin: "kit", provider: "openai" }, { config: {} }])("is refused as %o", (entry) =>
    expect(run(asking(entry), "")).rejects.toMatchObject({ diagnostics: [{ code: "conflicting-keys" }] }),
  );
});

describe("the tool conformance suite", () => {
  const behave = ({ mode }, { signal }) => {
    if (mode === "fail") throw new Error("No.");
    return mode === "slow" ? untilAborted(signal) : "done";
  };
  const options = {
    calls: [{ tool: "work", result: "done" }],
    failing: [{ tool: "work", args: { mode: "fail" } }],
    slow: [{ tool: "work", args: { mode: "slow" } }],
    patienceMs: 30,
  };
  const faultsOf = async (change) => {
    const plugin = () => ({ apiVersion: 1, tools: [{ ...tool("work", behave), ...change }] });
    const outcomes = await Promise.allSettled(toolCases.map((each) => each.run(plugin, options)));
    return outcomes.flatMap(({ reason }) => reason?.message ?? []).join("\n");
  };

  test("passes a sound plugin", async () => expect(await faultsOf({})).toBe(""));

  test.each([
    [{ description: "" }, /no description/],
    [{ input: { type: "string" } }, /expected "object"/],
    [{ run: () => "other" }, /expected "done"/],
    [
      { run: (args) => (args.mode === "slow" ? new Promise(() => {}) : "done") },
      /must throw[\s\S]*stopped call/,
    ],
  ])("finds the fault in %o", async (change, message) => expect(await faultsOf(change)).toMatch(message));
});
