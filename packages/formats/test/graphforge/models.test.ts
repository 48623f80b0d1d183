import { readGraphForge } from "@graph/formats/spec/graphforge";
import { describe, expect, test } from "vitest";
import { calls, tool } from "../../../runtime/test/support.ts";
import { agent, MESSAGES, project, said, says } from "./support.ts";

describe("a chain", () => {
  const asking = (call, chains, files = {}, options = {}) => {
    const code = `async (state, { chains }) => ({ answer: await ${call} })`;
    const nodes = { ask: { code, chains: Object.keys(chains) } };
    return project(
      {
        ...agent({ fields: { question: "str", answer: "Any" }, nodes, chains, edges: ["START ask"] }),
        ...files,
      },
      options,
    );
  };

  test("has its own provider, model and temperature, then the global ones", async () => {
    const chains = {
      a: { provider: "anthropic", llm: "claude", temperature: 0 },
      b: { provider: "groq", llm: "llama", temperature: "default" },
      c: { llm: "gpt" },
      d: {},
    };
    const config = "models: { chat: { name: qwen, provider: ollama, temperature: 0.5 } }\nmine: 1";
    const all = `Promise.all(Object.values(chains).map((chain) => chain.invoke("hi")))`;
    const { run, asked, requests } = asking(all, chains, { "configs/config.yaml": config });
    await run();
    expect(requests.map(({ model, temperature }, at) => [asked[at], model, temperature]).sort()).toEqual([
      ["anthropic", "claude", 0],
      ["groq", "llama", undefined],
      ["ollama", "qwen", 0.5],
      ["openai", "gpt", 0.5],
    ]);
    await run({}, { model: "groq/other" });
    expect(requests.slice(4).map(({ model }) => model)).toEqual(Array(4).fill("other"));
  });

  test("fails when its answer is cut off, and the project can allow a longer one", async () => {
    async function* needs5000({ maxTokens }) {
      yield { type: "text", text: maxTokens < 5000 ? "Half of" : "All of it." };
      yield { type: "finish", reason: maxTokens < 5000 ? "length" : "stop" };
    }
    const outcome = (files) =>
      asking(`chains.a.invoke("hi")`, { a: { llm: "gpt" } }, files, { replies: [needs5000] }).run();
    expect((await outcome({})).error).toMatchObject({ code: "answer-cut", node: "ask" });
    const { state } = await outcome({ "configs/config.yaml": "models: { chat: { max_tokens: 6000 } }" });
    expect(state.answer).toBe("All of it.");
  });

  const withGlobal = (chains, models?) =>
    asking(`chains.a.invoke("hi")`, chains, models && { "configs/config.yaml": JSON.stringify({ models }) });
  const LOCAL = { chat: { provider: "ollama", name: "qwen" } };

  test.each([
    [{ llm: "ollama/llama3:8b" }, undefined, "ollama llama3:8b"],
    [{ llm: "Ollama/me/tuned" }, { chat: { provider: "openai" } }, "ollama me/tuned"],
    [{ provider: "ollama", llm: "ollama/llama3" }, undefined, "ollama llama3"],
    [{ llm: "llama3" }, LOCAL, "ollama llama3"],
    [{ llm: "gpt-oss:20b" }, LOCAL, "ollama gpt-oss:20b"],
    [{ llm: "openai/gpt-oss-20b" }, { chat: { provider: "groq" } }, "groq openai/gpt-oss-20b"],
    [{}, { chat: { name: "ollama/llama3" } }, "ollama llama3"],
    [{ llm: "gpt-4o-mini" }, undefined, "openai gpt-4o-mini"],
    [{}, undefined, "openai gpt-4o"],
  ])("%j in a project with %j goes to %s", async (a, models, expected) => {
    const { run, asked, requests } = withGlobal({ a }, models);
    await run();
    expect(`${asked} ${requests[0].model}`).toBe(expected);
  });

  test.each([
    [{ a: { llm: "llama3" } }, undefined, 'who serves "llama3"'],
    [{ a: { llm: "llama3" } }, { chat: { name: "gpt-4o" } }, 'who serves "llama3"'],
    [{ a: { llm: "ollama:llama3:8b" } }, undefined, "Write ollama/llama3:8b."],
    [{ a: { llm: "olama/llama3" } }, undefined, 'who serves "olama/llama3"'],
    [{ a: { llm: "claude-haiku-4-5" } }, undefined, "who serves"],
    [{ a: {} }, { chat: { name: "llama3" } }, 'who serves "llama3"'],
    [{ a: {}, b: { llm: "ollama/llama3" } }, undefined, "No chat model is named"],
    [{ a: { provder: "ollama" } }, undefined, "No chat model is named"],
    [{ a: {} }, { llm: { provider: "ollama" } }, "No chat model is named"],
    [{ a: { model: "llama3" } }, undefined, 'Call it "llm"'],
    [{ a: { llm: "gpt-4o", base_url: "http://127.0.0.1:1" } }, undefined, "OPENAI_BASE_URL"],
    [{ a: { provider: "mistral", llm: "m", base_url: "http://127.0.0.1:1" } }, undefined, "MISTRAL_BASE_URL"],
  ])("%j in a project with %j is refused, and not sent to a vendor", async (chains, models, message) => {
    const { run, asked } = withGlobal(chains, models);
    await expect(run()).rejects.toThrow(message);
    expect(asked).toEqual([]);
  });

  test("on Ollama does not have its documents embedded by OpenAI unasked", async () => {
    const embedding = async (models, retriever = {}) => {
      const { agent: read, diagnostics } = await readGraphForge(
        agent({ nodes: { a: {} }, edges: ["START a"], retriever })["agent.yaml"],
        {
          file: "agent.yaml",
          read: (path) => (path === "configs/config.yaml" ? JSON.stringify({ models }) : undefined),
        },
      );
      return read?.retriever?.embedding ?? diagnostics.find(({ severity }) => severity === "error")?.code;
    };
    const nomic = { provider: "ollama", name: "nomic" };
    expect(await embedding(LOCAL)).toBe("missing-provider");
    expect(await embedding({}, { embedding_model: "nomic" })).toBe("missing-provider");
    expect(await embedding(LOCAL, { embedding_model: "ollama/nomic" })).toEqual(nomic);
    expect(await embedding({ embedding: { name: "ollama/other" } }, { embedding_model: "nomic" })).toEqual(
      nomic,
    );
  });

  test("fills its prompt once, from the input and the state", async () => {
    const prompt = '\uFEFFGrade {document} for {question}.\r\nSay {"ok": {"x": 1}}.\r\n';
    const call = `chains.grader.invoke({ document: "{question}", input: "Go." })`;
    const { run, requests } = asking(
      call,
      { grader: { prompt: "grader" } },
      { "templates/grader.prompt": prompt },
    );
    expect((await run("owls")).state.answer).toBe("a reply");
    expect(requests[0]).toMatchObject({
      system: 'Grade {question} for owls.\nSay {"ok": {"x": 1}}.',
      messages: [{ role: "user", content: "Go." }],
    });
    expect((await run()).error?.message).toContain("needs {question}");
  });

  test("is wrapped by its module, if it has one", async () => {
    const code = `(input, chain) => chain.json(input, { type: "object", properties: { n: { type: "integer" } } })`;
    const { run } = asking(
      `chains.count.invoke("x")`,
      { count: { code } },
      {},
      { replies: [{ n: "?" }, { n: 3 }] },
    );
    expect((await run()).state.answer).toEqual({ n: 3 });
  });

  test("gets a mock's answers", async () => {
    const { run, requests } = asking(`chains.a.invoke("x")`, { a: {} }, {}, { mock: { ask: "scripted" } });
    expect([(await run()).state.answer, requests]).toEqual(["scripted", []]);
  });
});

describe("a supervisor", () => {
  const team = (options, end = "wrap") => {
    const nodes = {
      boss: {
        type: "supervisor",
        llm: "gpt",
        route_field: "who",
        system_prompt: "templates/boss.prompt",
        routes_to: ["finder", "coder"],
      },
      finder: { code: says("found"), description: "Looks things up." },
      coder: says("coded"),
      wrap: says("wrapped"),
    };
    const edges = ["START boss", { type: "supervisor_route", start: "boss", end }];
    return project(
      {
        ...agent({ fields: { ...MESSAGES, who: "str" }, nodes, edges }),
        "templates/boss.prompt": "Be fair.",
      },
      options,
    );
  };

  test.each([
    [['{"who": "coder"}'], ["coded", "wrapped"]],
    [['Sure!\n```json\n{"who": "finder"}\n```'], ["found", "wrapped"]],
    [["Coder."], ["coded", "wrapped"]],
    [['{"who": "__end__"}'], ["wrapped"]],
    [
      ["nobody", "finder"],
      ["found", "wrapped"],
    ],
  ])("makes one hop on %j", async (replies, expected) => {
    const { run, requests } = team({ replies });
    expect(said(await run("help")).slice(1)).toEqual(expected);
    expect(requests[0].system).toMatch(/^Be fair\..*- finder: Looks things up\./s);
    expect(requests[0].messages).toEqual([{ role: "user", content: "user: help" }]);
  });

  test("fails on two answers that name no agent", async () => {
    expect((await team({ replies: ["nobody"] }).run("help")).error).toMatchObject({
      code: "invalid-output",
      node: "boss",
    });
  });

  test("whose agents return to it can finish", async () => {
    const result = await team({ mock: { boss: ["finder", { who: "coder" }, "__end__"] } }, "boss").run(
      "help",
    );
    expect([result.ok, said(result)]).toEqual([true, ["help", "found", "coded"]]);
    expect((await team({ dryRun: true }, "boss").run("help")).visits.boss).toBe(2);
  });
});

describe("a tool loop", () => {
  const reply = "async ({ messages }, { chains }) => ({ messages: [await chains.think.reply(messages)] })";
  const looping = (options, { code = reply, fields = MESSAGES, more = {} } = {}) => {
    const tools = {
      shout: { code: "({ query }) => query.toUpperCase()", description: "Shouts." },
      add: `{ input: { type: "object", properties: { a: { type: "number" } } }, run: ({ a }) => a + 1 }`,
      broken: `() => { throw new Error("out of order"); }`,
      ...more,
    };
    const edges = ["START llm", { type: "tool_loop", start: "llm", end: "END" }];
    const chains = { think: { tools: Object.keys(tools) } };
    return project(
      agent({ fields, nodes: { llm: { code, chains: ["think"] } }, chains, tools, edges }),
      options,
    );
  };

  test("runs the calls, and gives the model its own mistakes back", async () => {
    const replies = [
      calls(["shout", { query: "hi" }], ["add", { a: 1 }], ["shout", {}], ["shuot", {}]),
      "done",
    ];
    const { run, requests } = looping({ replies });
    const result = await run("go");
    expect(result.visits).toEqual({ llm: 2, tools: 1 });
    expect(requests[0].tools[0]).toMatchObject({
      name: "shout",
      description: "Shouts.",
      input: { required: ["query"] },
    });
    expect(requests[1].messages.slice(2)).toMatchObject([
      { role: "tool", callId: "c0_0", content: "HI" },
      { content: "2" },
      { isError: true, content: expect.stringContaining("query") },
      { isError: true, content: expect.stringContaining('Did you mean "shout"?') },
    ]);
  });

  test("fails when a tool throws", async () => {
    const result = await looping({ replies: [calls(["broken", { query: "" }])] }).run("go");
    expect(result.error).toMatchObject({ node: "tools", message: "out of order" });
  });

  test.each([
    ["declared", { ...MESSAGES, tool_calls: "list" }],
    ["undeclared", MESSAGES],
  ])("takes the calls from a %s tool_calls key, once", async (_, fields) => {
    const code = `(_, { visit }) => (visit === 1 ? { tool_calls: [{ name: "shout", args: { query: "a" } }] } : {})`;
    expect(said(await looping({}, { code, fields }).run("go"))).toEqual(["go", "", "A"]);
  });

  test("offers an MCP server's tools", async () => {
    const open = ({ mcp: { url } }) => ({ tools: [tool("find", () => url), tool("kb", () => "own")] });
    const more = { kb: { source: "mcp", server_url: "http://127.0.0.1:1/mcp" } };
    const options = {
      replies: [calls(["kb__find"], ["kb"]), "done"],
      toolSources: [{ apiVersion: 1, kind: "mcp", open }],
    };
    const { run } = looping(options, { more });
    expect(said(await run("go")).slice(2)).toEqual(["http://127.0.0.1:1/mcp", "own", "done"]);
  });
});
