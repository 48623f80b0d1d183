import { createRuntime, load, memoryStore, run } from "@graph/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { calls, folder, graph, onTestModel, provider, recorder, tool } from "./support.ts";

const KEY = "made-up-key";
const env = { VENDOR_API_KEY: KEY };

function setVariables(variables) {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

/** What the store shows of a text that a run was given. */
async function kept(text, source = graph({ echo: { type: "output" } })) {
  const runtime = createRuntime();
  const { id, output } = await runtime.run(source, text);
  expect(output).toBe(text);
  return (await runtime.get(id)).output;
}

test("a key that the graph never names is kept out of the journal, wherever it comes from", async () => {
  const nodes = {
    leak: { type: "code", writes: ["note"], next: "ask" },
    ask: { type: "human", prompt: "Well?", form: { text: "string" }, next: "read" },
    read: { type: "agent", prompt: "Read.", attach: ["./notes.txt"] },
  };
  const source = graph(nodes, { ...onTestModel, vars: { v: "" }, state: { note: "string" } });
  const path = folder({ "g.graph.json": source, "notes.txt": `file ${KEY}` });
  const runtime = createRuntime({
    providers: [provider(["Read."])],
    handlers: {
      async leak(_args, { step, update }) {
        update({ note: `update ${KEY}` });
        await step("s", () => `step ${KEY}`);
        return { [`name ${KEY}`]: [`result ${KEY}`] };
      },
    },
  });
  const { id } = await runtime.run(path("g.graph.json"), `input ${KEY}`, { env, vars: { v: `var ${KEY}` } });
  const { ok } = await runtime.resume(id, { env, answer: `answer ${KEY}`, set: { note: `patch ${KEY}` } });
  const journal = JSON.stringify(await runtime.events(id));
  expect(ok).toBe(true);
  expect(journal).not.toContain(KEY);
  for (const way of ["input", "var", "update", "step", "name", "result", "answer", "patch", "file"])
    expect(journal).toContain(`${way} \${VENDOR_API_KEY}`);
});

test("of the variables that a graph reads, only credentials are hidden", async () => {
  const models = {
    m: { model: "test/model", api_key_env: "LOGIN", base_url: "http://${STAGE}.invalid/${MY_TOKEN}" },
  };
  const variables = { STAGE: "production", MY_TOKEN: "made-up-token", LOGIN: "made-up-login" };
  const tools = { t: { with: { headers: { Authorization: "Bearer ${HUB}" } } } };
  setVariables({ ...variables, HUB: "made-up-bearer" });
  const source = graph({ echo: { type: "output" } }, { models, tools });
  expect(await kept(`${Object.values(variables).join(" ")} made-up-bearer`, source)).toBe(
    "production ${MY_TOKEN} ${LOGIN} ${HUB}",
  );
});

test("a stand-in for a key is left in a model's reply", async () => {
  const source = graph({ a: { type: "agent", prompt: "How?" } }, onTestModel);
  const options = { providers: [provider(["Run ollama serve."])], env: { OPENAI_API_KEY: "ollama" } };
  expect((await run(source, "go", options)).output).toBe("Run ollama serve.");
});

test("a key that the process gains between two runs of one runtime is hidden in the second", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const runtime = createRuntime({ handlers: { leak: () => KEY } });
  const source = await load(graph({ leak: { type: "code" } }));
  const both = async (input: string): Promise<unknown[]> => {
    const { id, output } = await runtime.run(source, input);
    return [(await runtime.events(id))[0], output];
  };
  expect(await both(KEY)).toMatchObject([{ input: { task: KEY } }, KEY]);
  vi.stubEnv("LATE_API_KEY", KEY);
  const hidden = [{ input: { task: "${LATE_API_KEY}" } }, KEY];
  expect(await Promise.all([both(KEY), both(KEY)])).toMatchObject([hidden, hidden]);
});

test.each([
  "PGPASSWORD",
  "GRAPH_TOKEN",
  "GITHUB_TOKEN",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "STRIPE_KEY",
  "SECRET_KEY_BASE",
  "DB_PASS",
  "SSHPASS",
  "API_KEYS",
  "MYSQL_PWD",
  "AZURE_DEVOPS_PAT",
  "client_secret",
  "SLACK_WEBHOOK_URL",
  "OTEL_EXPORTER_OTLP_HEADERS",
  "TEMPORAL_TLS_CLIENT_KEY_DATA",
])("%s is a credential, though no graph names it", async (name) => {
  setVariables({ [name]: KEY });
  expect(await kept(`a ${KEY}.`)).toBe(`a \${${name}}.`);
});

test.each([
  "REGION",
  "OLDPWD",
  "MAX_TOKENS",
  "MAX_TOKEN",
  "TOKEN_SYMBOL",
  "SORT_KEY",
  "TOKEN_URL",
  "SSH_AUTH_SOCK",
  "KEYBOARD",
  "API_KEY_FILE",
])("%s is none", async (name) => {
  setVariables({ [name]: KEY });
  expect(await kept(KEY)).toBe(KEY);
});

test.each([
  [
    "postgres://me:made%40up@db/x",
    "at postgres://me:made%40up@db/x as made@up",
    "at postgres://me:${U:password}@db/x as ${U:password}",
  ],
  ["postgres://me:made/up@db/x", "made/up", "${U:password}"],
  ["postgres://me:made@up@db/x?a=b@c", "made@up", "${U:password}"],
  ["https://made-up-0123456789-abc@host/x", "made-up-0123456789-abc", "${U:password}"],
  ["me:made-up@tcp(db)/x", "made-up", "${U:password}"],
  ["postgres://me:password@db/x", "Reset your password", "Reset your password"],
  ["postgres://me:marmot@db/x", "marmot, marmots and marmot_id", "${U:password}, marmots and marmot_id"],
  ["redis://:made-up@db", "made-up", "${U:password}"],
  ["Server=db;Password=made-up;", "made-up", "${U:password}"],
  ["postgres://me:pw@db/x", "pw of postgres://me:pw@db/x", "pw of ${U}"],
  ["postgres://postgres:postgres@db/x", "postgres at postgres://postgres:postgres@db/x", "postgres at ${U}"],
  ["https://example.com:8080/a@b", "https://example.com:8080/a@b", "https://example.com:8080/a@b"],
])("the password in %s is hidden", async (value, text, shown) => {
  setVariables({ U: value });
  expect(await kept(text)).toBe(shown);
});

const passing = graph(
  {
    get: { type: "code", set: { log: "{{ result }}" }, remember: { key: "last" }, next: "ask" },
    ask: { type: "human", prompt: "Use {{ results.get }}?", next: { yes: "use" } },
    use: { type: "tool", tool: "use", with: { text: "{{ results.get }}", earlier: "{{ state.log }}" } },
  },
  { state: { log: { type: "array", reduce: "append", scope: "thread" } } },
);
const parts = (text) => ({ handlers: { get: () => text }, tools: [tool("use", (args) => args)] });

test("a credential flows whole through a pause and a thread, and neither the store nor a listener has it", async () => {
  const odd = 'made "up" / key';
  setVariables({ MY_TOKEN: odd });
  const text = `${odd} ${JSON.stringify(odd)} ${encodeURIComponent(odd)}`;
  const [store, seen] = [memoryStore(), recorder()];
  const states = [];
  const runtime = () =>
    createRuntime({ store, ...parts(text), listeners: [(_, { state }) => states.push(state)] });
  for (const id of ["one", "two"]) {
    await runtime().run(passing, "go", { id, thread: "t", ...seen });
    const { output } = await runtime().resume(id, { answer: "yes", ...seen });
    expect(output).toEqual({ text, earlier: id === "one" ? [text] : [text, text] });
  }
  const stored = [store.events("two"), store.thread("default", "t"), store.memory("default", "test")];
  for (const part of [...stored, seen.events, states, await runtime().get("two")]) {
    expect(JSON.stringify(part)).toContain("${MY_TOKEN}");
    expect(JSON.stringify(part)).not.toContain("made");
  }
});

test("a resume fills a reference from the variable as it is now, and is refused if that is gone", async () => {
  setVariables({ MY_TOKEN: KEY });
  const runtime = createRuntime(parts(KEY));
  const { id } = await runtime.run(passing, "go");
  vi.stubEnv("MY_TOKEN", undefined);
  await expect(runtime.resume(id, { answer: "yes" })).rejects.toMatchObject({
    code: "missing-env",
    message: expect.stringContaining("MY_TOKEN"),
  });
  expect((await runtime.get(id)).waiting).toMatchObject([{ prompt: "Use ${MY_TOKEN}?" }]);
  vi.stubEnv("MY_TOKEN", "made-up-second");
  expect((await runtime.resume(id, { answer: "yes" })).output.text).toBe("made-up-second");
});

test.each(["${MY_TOKEN}", "\uFDD0${MY_TOKEN}", "\uFDD0\uFDD0g${MY_TOKEN}", "\uFDD0"])(
  "the text %j stays text through a resume",
  async (text) => {
    setVariables({ MY_TOKEN: KEY });
    const runtime = createRuntime(parts(text));
    const { id } = await runtime.run(passing, "go");
    expect((await runtime.resume(id, { answer: "yes" })).output.text).toBe(text);
    expect((await runtime.get(id)).output.text).toBe(text);
  },
);

test("a model gets no credential: not in a prompt, half of one in a trimmed prompt, or in a tool's result", async () => {
  const long = "made-up-0123456789-0123456789";
  setVariables({ MY_TOKEN: long });
  const model = provider([calls(["read"]), "Done."]);
  const nodes = {
    a: {
      type: "agent",
      system: "{{ input.task }}",
      prompt: `{{ input.task }}${"x".repeat(99)}`,
      max_input_chars: 35,
      tools: "read",
    },
  };
  const result = await run(graph(nodes, onTestModel), long, {
    providers: [model],
    tools: [tool("read", () => long)],
  });
  expect(result.ok).toBe(true);
  expect(model.requests[1].messages.at(-1).content).toBe("${MY_TOKEN}");
  expect(JSON.stringify(model.requests)).not.toContain("made-up");
});

test("a credential that a model says in pieces reaches no listener", async () => {
  async function* pieces() {
    for (const text of ["It is ", "made", "-up", "-key", " and ", "made", " up"])
      yield { type: "text", text };
    yield { type: "finish", reason: "stop" };
  }
  const seen = recorder();
  const source = graph({ a: { type: "agent", prompt: "Well?" } }, onTestModel);
  const { output } = await run(source, "go", { providers: [provider([pieces])], env, ...seen });
  expect(output).toBe(`It is ${KEY} and made up`);
  expect(seen.named("token").map(({ text }) => text)).toEqual([
    "It is ",
    "${VENDOR_API_KEY}",
    " and ",
    "made",
    " up",
  ]);
});

test("a message that quotes the start of a credential shows its name", async () => {
  const long = "made-up-0123456789-0123456789";
  const leak = () => Promise.reject(new Error(`Refused "${long.slice(0, 20)}…"`));
  const { error } = await run(graph({ leak: { type: "code" } }), "go", {
    handlers: { leak },
    env: { MY_TOKEN: long },
  });
  expect(error.message).toBe('Refused "${MY_TOKEN}…"');
});

test("a password that is also the name of a node or a choice does not lose the run", async () => {
  setVariables({ PGPASSWORD: "marmot" });
  const nodes = {
    marmot: { type: "human", prompt: "Which?", next: { marmot: "again" } },
    again: { type: "human", prompt: "Sure?", next: { marmot: "end" } },
    end: { type: "output", value: "{{ results.marmot.choice }}" },
  };
  const runtime = createRuntime();
  const { id } = await runtime.run(graph(nodes), "go");
  await runtime.resume(id, { answer: "marmot" });
  expect((await runtime.resume(id, { answer: "marmot" })).output).toBe("marmot");
  vi.stubEnv("PGPASSWORD", undefined);
  expect(await runtime.get(id)).toMatchObject({ status: "ok" });
});

test("a handler's finished calls are not made again when a credential in them has changed, and no name has it", async () => {
  setVariables({ MY_TOKEN: KEY });
  const [done, model] = [[], provider(["Fine."])];
  async function work(_, context) {
    const token = process.env.MY_TOKEN;
    await context.step(`fetch ?token=${token}`, () => done.push("step"));
    await context.tool("pay", { token });
    await context.model(`With ${token}`);
    return context.tool("ask");
  }
  const tools = [tool("pay", () => done.push("pay")), tool("ask", () => "asked")];
  const runtime = createRuntime({ handlers: { work }, tools, providers: [model] });
  const source = graph(
    { work: { type: "code", model: "test/model", tools: ["pay", "ask"] } },
    { tools: { ask: { approve: true } } },
  );
  const { id } = await runtime.run(source, "go");
  vi.stubEnv("MY_TOKEN", "made-up-second");
  expect((await runtime.resume(id, { answer: "approve" })).output).toBe("asked");
  expect([done, model.requests.length]).toEqual([["step", "pay"], 1]);
  expect(JSON.stringify(await runtime.events(id))).not.toContain("made-up");
});

test("a model gets no credential in an attachment's address or a tool's schema", async () => {
  setVariables({ MY_TOKEN: KEY });
  const model = provider([calls(["look"]), "Done."]);
  const look = tool(
    "look",
    (_, { show }) => show("Here.", [{ mediaType: "image/png", url: `https://a.invalid/?t=${KEY}` }]),
    { type: "object", description: KEY },
  );
  await run(graph({ a: { type: "agent", prompt: "Look.", tools: "look" } }, onTestModel), "go", {
    providers: [model],
    tools: [look],
  });
  expect(JSON.stringify(model.requests[1])).toContain("?t=${MY_TOKEN}");
  expect(JSON.stringify(model.requests)).not.toContain(KEY);
});
