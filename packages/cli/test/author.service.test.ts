import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Script, strictServer } from "../../providers/test/strict/server.ts";
import { checkDraft } from "../src/authoring/draft.ts";
import { eventually, Folder } from "./support.ts";

const VALID = `# Answers in code.
graph: 1
nodes:
  answer:
    type: agent
    prompt: |
      {{ input.task }}
      \`\`\`js
      // your answer
      \`\`\`
    next: done
  done: { type: output }
`;
const INVALID = VALID.replace("next: done", "next: dome");
const WARNED = VALID.replace("type: agent", "type: agent\n    tools: [undeclared]");
const fenced = (yaml: string): string => `Here it is.\n\n\`\`\`yaml\n${yaml}\`\`\`\nAnything else?`;
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

async function withServer(script: Script, files = {}) {
  const server = await strictServer(script);
  const folder = new Folder(files);
  Object.assign(folder.env, {
    ANTHROPIC_BASE_URL: server.url,
    ANTHROPIC_API_KEY: "test-key",
    OPENAI_BASE_URL: `${server.url}/v1`,
    OPENAI_API_KEY: "test-key",
  });
  return { server, folder };
}

const mocked = (...replies: unknown[]): Folder => new Folder({ "mock.json": { author: replies } });

test("the graph that does the work passes --strict", async () => {
  const file = join(import.meta.dirname, "../graphs/author.graph.yaml");
  expect((await new Folder().graph("validate", "--strict", "--json", file)).json).toMatchObject({
    valid: true,
    diagnostics: [],
  });
});

test("errors go back to the model, with the photo and its draft, and the repaired graph runs", async () => {
  const { server, folder } = await withServer([{ text: fenced(INVALID) }, { text: fenced(VALID) }]);
  writeFileSync(join(folder.path, "white board.jpg"), Buffer.from(PNG, "base64"));
  const args = [
    "Answer {{ in }}",
    "code",
    "--image",
    "white board.jpg",
    "--effort",
    "low",
    "-o",
    "new.graph.yaml",
  ];
  const { code, stdout, stderr } = await folder.graph("author", ...args);
  expect({ code, stdout, refusals: server.refusals }).toEqual({ code: 0, stdout: "", refusals: [] });
  expect(stderr).toContain("2 attempts");
  expect(folder.read("new.graph.yaml")).toBe(VALID);
  expect(folder.has(".graph")).toBe(false);

  expect(server.requests).toHaveLength(2);
  const { model, system, messages, output_config } = server.requests[1]?.body ?? {};
  expect({ model, output_config }).toEqual({ model: "claude-opus-5", output_config: { effort: "low" } });
  expect(JSON.stringify(system)).toContain("# The graph file");
  const [request, draft, repair] = messages.map((message: object) => JSON.stringify(message));
  expect(request).toContain("Answer {{ in }} code");
  expect(request).toContain(`"media_type":"image/png","data":"${PNG}"`);
  expect(draft).toContain("next: dome");
  expect(repair).toContain("new.graph.yaml:11:11: error unknown-node");
  expect(repair).not.toContain(PNG);
  expect((await folder.graph("run", "new", "-i", "Hi.", "--dry-run")).code).toBe(0);
});

test("a photo is enough, on any provider, and the graph goes to stdout", async () => {
  const { server, folder } = await withServer({ text: VALID });
  writeFileSync(join(folder.path, "a.png"), Buffer.from(PNG, "base64"));
  const outcome = await folder.graph(
    "author",
    "--image",
    "a.png",
    "--image",
    "a.png",
    "--model",
    "openai/m",
    "-q",
  );
  expect(outcome).toEqual({ code: 0, stdout: VALID, stderr: "" });
  const sent = JSON.stringify(server.requests[0]?.body.input);
  expect(sent.split(PNG)).toHaveLength(3);
  expect(sent).toContain("default model is openai/m");
});

test.each([1, 20])("after %i invalid attempts nothing is written, even with --force", async (attempts) => {
  const folder = mocked(INVALID);
  folder.write("mine.yaml", "Mine.");
  const args = ["--mock", "mock.json", "--attempts", `${attempts}`, "-o", "mine.yaml", "--force", "--json"];
  const { code, json } = await folder.graph("author", "x", ...args);
  expect([code, folder.read("mine.yaml")]).toEqual([1, "Mine."]);
  expect(json).toMatchObject({
    ok: false,
    attempts,
    usage: { modelCalls: attempts },
    error: { code: "no-valid-graph" },
  });
  expect(json.diagnostics).toContainEqual(expect.objectContaining({ code: "unknown-node", line: 11 }));
});

test.each([
  ["is repaired", VALID, VALID],
  ["is kept if the repair is worse", INVALID, WARNED],
  ["is kept if the model then fails", { $error: "Gone." }, WARNED],
])("a draft with a warning %s", async (_, second, kept) => {
  const folder = mocked(WARNED, second);
  folder.write("a.yaml", "Old.");
  const { code } = await folder.graph("author", "x", "--mock", "mock.json", "-o", "a.yaml", "--force");
  expect([code, folder.read("a.yaml")]).toEqual([0, kept]);
});

test("a file that appears meanwhile is left alone, and the graph is printed", async () => {
  const { folder } = await withServer(() => {
    folder.write("a.yaml", "Mine.");
    return { text: VALID };
  });
  const outcome = await folder.graph("author", "x", "-o", "a.yaml");
  expect(outcome).toMatchObject({ code: 1, stdout: VALID, stderr: expect.stringContaining("file-exists") });
  expect(folder.read("a.yaml")).toBe("Mine.");
});

test("Ctrl-C writes nothing", async () => {
  const { server, folder } = await withServer({ text: VALID, cut: "hang" });
  const { child, ended } = folder.start("author", "x", "-o", "a.yaml");
  await eventually(() => expect(server.requests).toHaveLength(1));
  child.kill("SIGINT");
  expect([(await ended).code, folder.has("a.yaml")]).toEqual([130, false]);
});

test.each([
  [[], "Describe the workflow"],
  [["x", "-o", "mine.yaml"], "--force"],
  [["x", "-o", "absent/a.yaml"], "Cannot write"],
  [["--image", "mine.yaml"], "not a PNG"],
  [["x", "--attempts", "21"], "at most 20"],
])("%j is refused before any call", async (args, words) => {
  const { server, folder } = await withServer({ text: VALID }, { "mine.yaml": "Mine." });
  expect(await folder.graph("author", ...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(words),
  });
  expect([server.requests, folder.read("mine.yaml")]).toEqual([[], "Mine."]);
});

describe("a reply", () => {
  const draftOf = (reply: string) => checkDraft({ reply, file: "a.graph.yaml" });

  test.each([
    ["bare", VALID],
    ["with CRLF", fenced(VALID).replaceAll("\n", "\r\n")],
    ["among other blocks", `${fenced(INVALID)}\n${fenced(VALID)}\n\`\`\`sh\ngraph run a\n\`\`\``],
    ["in a fence that is never closed", `Sure.\n\`\`\`yaml\n${VALID}`],
  ])("gives its graph: %s", async (_, reply) => {
    expect(await draftOf(reply)).toMatchObject({ valid: true, yaml: VALID, feedback: "" });
  });

  test("in JSON becomes YAML", async () => {
    const { yaml } = await draftOf('{ "graph": 1, "nodes": { "a": { "type": "output" } } }');
    expect(yaml).toBe("graph: 1\nnodes:\n  a:\n    type: output\n");
  });

  test.each(["", "I cannot help with that.", "null"])("with no graph is invalid: %j", async (reply) => {
    expect(await draftOf(reply)).toMatchObject({ valid: false, feedback: expect.stringContaining("error") });
  });

  test("cannot have a file opened, though it may name code that is yet to be written", async () => {
    const folder = new Folder({ "notes.md": "{{ private }}" });
    const withNode = (a: object) => draftOf(JSON.stringify({ graph: 1, nodes: { a } }));
    const reading = await withNode({ type: "agent", prompt_file: join(folder.path, "notes.md") });
    expect(reading).toMatchObject({ valid: false, feedback: expect.not.stringContaining("private") });
    expect(await withNode({ type: "code", run: "./later.ts#go" })).toMatchObject({
      valid: true,
      feedback: "",
    });
  });
});
