import { createRuntime, load, run } from "@graph/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder, graph, onTestModel, provider } from "./support.ts";

const KEY = "made-up-key";
const env = { VENDOR_API_KEY: KEY };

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

test("an input keeps the value of a variable that is no credential", async () => {
  const models = {
    m: { model: "test/model", api_key_env: "LOGIN", base_url: "http://${STAGE}.invalid/${MY_TOKEN}" },
  };
  const variables = { STAGE: "production", MY_TOKEN: "made-up-token", LOGIN: "made-up-login" };
  const source = graph({ echo: { type: "output" } }, { models });
  const { output } = await run(source, Object.values(variables).join(" "), { env: variables });
  expect(output).toBe("production ${MY_TOKEN} ${LOGIN}");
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
  const hidden = [{ input: { task: "${LATE_API_KEY}" } }, "${LATE_API_KEY}"];
  expect(await Promise.all([both(KEY), both(KEY)])).toMatchObject([hidden, hidden]);
});

test.each([
  ["PGPASSWORD", KEY],
  ["GRAPH_TOKEN", KEY],
  ["GRAPH_MCP_TOKEN", KEY],
  ["GRAPH_STORE", `postgres://me:${KEY}@127.0.0.1/runs`],
  ["OTEL_EXPORTER_OTLP_HEADERS", `authorization=${KEY}`],
  ["TEMPORAL_TLS_CLIENT_KEY_DATA", KEY],
])("%s is a credential, though no graph names it", async (name, value) => {
  const options = { env: { [name]: value }, handlers: { leak: () => value } };
  expect((await run(graph({ leak: { type: "code" } }), "go", options)).output).toBe(`\${${name}}`);
});
