import { loadConfig } from "@graph/agents";
import { expect, test, vi } from "vitest";
import { Home } from "./support.ts";

const CONFIG = `# A file from before providers.
models:
  primary: { id: small, builder: text, path: org/small, gguf: small.gguf }
agents:
  помощник:
    inputs: [my inbox]
    output: out
    system: []
    stream_output: ~
    model: primary
    histroy_limit: 4
    tools: [ag-tool-bash]
api-telegram:
  bot_token: "123:abc"
shutdown_on_idle: ~
`;

const load = (text: string | Buffer) => loadConfig("config.yaml", new Home({ "config.yaml": text }).path);

test.each([
  ["as it is", CONFIG],
  ["with CRLF and a byte-order mark", `\ufeff${CONFIG.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\ufeff${CONFIG}`, "utf16le")],
])("a config loads %s, and its warnings say what to add", async (_, text) => {
  const { agents, warnings, dir } = await load(text);
  expect(agents).toMatchObject([
    { name: "помощник", inputs: [`${dir}/my inbox`], tool_output: `${dir}/out/tool_output` },
  ]);
  expect(warnings).toEqual([
    expect.stringMatching(/config\.yaml:11:5.*Did you mean "history_limit"/s),
    expect.stringContaining("allow_commands"),
    expect.stringContaining('server_command: "llama-server --port 8338 --jinja -m org/small/small.gguf"'),
  ]);
});

test.each([
  ["", /"models" and "agents"|empty/],
  ["agents: [", /config\.yaml:1/],
  ["agents:\n  a: { model: primry }\nmodels: { primary: {} }", /config\.yaml:2.*Did you mean "primary"/s],
  ["agents:\n  a: { graph: g, aprove_tools: true }", /config\.yaml:2.*write "approve_tools"/s],
  ["agents:\n  a: { graph: g, require_approval: true }", /config\.yaml:2.*write "approve_tools"/s],
  ["approve_tools: true\nagents:\n  a: { graph: g }", /config\.yaml:1.*in each agent/s],
  ["agents:\n  a: { inputs: [in] }", /needs a "model" or a "graph"/],
  ["agents:\n  a: { graph: g, history_limit: -1 }", /config\.yaml:2.*a whole number from 0/s],
  ["agents:\n  a: { provider: { type: plugin } }", /"name" is missing/],
  ["agents:\n  a: { provider: { type: openai, api_base: localhost } }", /must be an address/],
])("%j is refused with its place", async (text, expected) => {
  await expect(load(text)).rejects.toThrow(expected);
});

test("a message quotes no key", async () => {
  const refused = await load("agents:\n  a:\n    provider: { api_key: sk-private, type: other }").catch(
    (error) => error,
  );
  expect([refused.code, refused.message.includes("sk-private")]).toEqual(["invalid-config", false]);
});

test("AGENTGRAPH_CONFIG wins if its file exists", async () => {
  const home = new Home({ "config.yaml": "agents: {}", "other.yaml": "agents: {}" });
  vi.stubEnv("AGENTGRAPH_CONFIG", home.at("absent.yaml"));
  expect((await loadConfig(undefined, home.path)).path).toBe(home.at("config.yaml"));
  vi.stubEnv("AGENTGRAPH_CONFIG", home.at("other.yaml"));
  expect((await loadConfig("config.yaml", home.path)).path).toBe(home.at("other.yaml"));
});
