import { loadConfig } from "@graph/agents";
import fc from "fast-check";
import { expect, test } from "vitest";
import { damagedText, damagedValues, INTERNAL, renamings, runs } from "../../formats/test/fuzz/mutations.ts";
import { echo, Home } from "./support.ts";

const CONFIG = `
settle_ms: 50
max_spawned_agents: 2
sampling: { temperature: 0.5, max_len: 100 }
compression: { threshold: 0.4 }
models:
  near:
    system_prompt_mode: frontloaded
    provider: { type: openai, api_base: "http://model.invalid", api_key_env: KEY, server_command: serve, max_seq_len: 512 }
  old: { id: tiny, builder: text, path: org/tiny, gguf: [tiny.gguf], isq: "4" }
agents:
  scribe:
    inputs: [inbox, notes]
    output: [drafts, past]
    stream_output: live
    system: rules
    model: near
    history_limit: 4
    excluded_from_summary: [notes]
    tools: [ag-tool-bash, ag-tool-read]
    allow_commands: [date, [git, log]]
    approve_tools: true
  reader: { inputs: drafts, model: old, provider: { type: plugin, name: echo }, realtime_audio: true }
  waiter: { model: old, compression_db_path: kept.db }
  flow: { graph: flow.graph.yaml, output: "~/flow" }
api-http: { port: 0, token: word }
`;

/** The config, or the message that refuses it. */
async function outcomeOf(home: Home, text: string) {
  home.write("config.yaml", text);
  const outcome = await loadConfig(home.at("config.yaml"), home.path).catch((error) => {
    expect(error.code).toMatch(/^(invalid-config|not-text)$/);
    return { warnings: [error.message] };
  });
  expect(outcome.warnings.join("\n")).not.toMatch(INTERNAL);
  return outcome;
}

test.each([
  ["text", damagedText],
  ["values", damagedValues],
])("a config with damaged %s loads, or is refused with its place", (_, damaged) => {
  const home = new Home();
  return fc.assert(
    fc.asyncProperty(damaged([CONFIG]), async (text) => void (await outcomeOf(home, text))),
    runs(15),
  );
});

test("a name that objects inherit is like any other in a config", () => {
  const home = new Home();
  const shown = async (text) => {
    const { agents, warnings } = await outcomeOf(home, text);
    return JSON.stringify([agents, warnings.map((each) => each.split("\n").length)]);
  };
  return fc.assert(
    fc.asyncProperty(renamings([CONFIG]), async ({ odd, plain, withOdd, withPlain }) => {
      expect(await shown(withOdd)).toBe((await shown(withPlain)).replaceAll(plain, odd));
    }),
    runs(15),
  );
});

test("agents with such names answer", async () => {
  const names = ["__proto__", "constructor"];
  const home = await new Home().lead(echo, Object.fromEntries(names.map((name) => [name, {}])));
  for (const name of names) home.write(`${name}/in/1.txt`, name);
  for (const name of names) expect(await home.outputs(1, `${name}/out`)).toEqual([`re ${name}`]);
});
