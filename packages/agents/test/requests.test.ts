import { expect, test } from "vitest";
import { echo, Home, said } from "./support.ts";

function withPast(files: Record<string, string> = {}): Home {
  const home = new Home(files);
  home.write("a/system/1.md", "Early.", 50);
  home.write("a/in/1.txt", "one", 40);
  home.write("a/out/1.txt", "re one", 30);
  home.write("a/system/2.md", "Late.", 20);
  return home;
}

test.each([
  ["merged", ["system: Own.\n\nEarly.\n\nLate.", "user: one", "assistant: re one"]],
  ["frontloaded", ["system: Own.", "system: Early.", "system: Late.", "user: one", "assistant: re one"]],
  ["summarized", ["system: Own.", "system: Early.", "system: Late.", "user: one", "assistant: re one"]],
  ["interleaved", ["system: Own.", "system: Early.", "user: one", "assistant: re one", "system: Late."]],
])("the system prompt is %s", async (system_prompt_mode, expected) => {
  const home = await withPast().lead(echo, { a: { prompt: "Own.", system_prompt_mode } });
  await home.run();
  expect(said(home.chats[0])).toEqual([...expected, "user: go"]);
});

test("history_limit drops the oldest messages, and never the system prompt or an exempt input", async () => {
  const home = withPast();
  home.write("a/facts/1.txt", "fact", 60);
  await home.lead(echo, {
    a: { history_limit: 2, inputs: ["a/in", "a/facts"], excluded_from_summary: ["a/facts"] },
  });
  await home.run();
  expect(said(home.chats[0])).toEqual([
    "system: Early.\n\nLate.",
    "user: fact",
    "assistant: re one",
    "user: go",
  ]);
});

test("sampling is sent, the agent's over the config's, and a provider of the agent's own wins", async () => {
  const home = await new Home().lead(echo);
  const sampling = {
    top_p: 0.9,
    top_k: 40,
    min_p: 0.1,
    repetition_penalty: 1.1,
    frequency_penalty: 0.2,
    presence_penalty: 0.3,
  };
  const provider = {
    type: "openai",
    api_base: `${home.server.url}/v1/`,
    model: "own",
    api_key: "sk-own-key-1234",
  };
  home.configure(
    { a: { sampling: { ...sampling, max_len: 77 } }, b: { provider } },
    { sampling: { temperature: 0.4, max_len: 5 } },
  );
  await home.ask("ReloadConfig");
  await home.run();
  await home.run("go", "b");
  expect(home.chats[0].body).toMatchObject({
    ...sampling,
    model: "default",
    temperature: 0.4,
    max_tokens: 77,
  });
  expect(home.chats[1]).toMatchObject({
    body: { model: "own" },
    headers: { authorization: "Bearer sk-own-key-1234" },
  });
});

test("prepend_file_metadata names the file", async () => {
  const home = await new Home({ "a/in/1.txt": "one" }).lead(echo, { a: { prepend_file_metadata: true } });
  expect((await home.outputs(1))[0]).toMatch(
    /^re Path: .*a\/in\/1\.txt\nModified: \d{4}.*\nSize: 3 bytes\n---\none$/,
  );
});

test("images and audio are attached, and audio is left out for a server that refuses it", async () => {
  const kinds = ({ body }) =>
    body.messages.flatMap(({ content }) => content).flatMap(({ type }) => type ?? []);
  const home = new Home();
  home.write("a/in/1.PNG", Buffer.from("png"), 20);
  home.write("a/in/2.wav", Buffer.from("wav"), 10);
  await home.lead((request) =>
    kinds(request).includes("input_audio") ? { http: { status: 400, body: "No audio." } } : { text: "Seen." },
  );
  expect(await home.outputs(1)).toEqual(["Seen."]);
  expect(kinds(home.chats[0])).toEqual(expect.arrayContaining(["image_url", "input_audio"]));
  expect(JSON.stringify(home.chats[1].body)).toMatch(/data:image\/png;base64,cG5n.*2\.wav is not attached/);
});

test("a schema in the system folder constrains the answer, names its file and turns tools off", async () => {
  const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
  const home = await new Home({ "a/system/.schema-count-{turn}.json": schema }).lead(
    [{ text: '{"n":"x"}' }, { text: '{"n":1}' }],
    { a: { tools: ["ag-tool-read"] } },
  );
  await home.run();
  await home.run();
  expect(home.names("a/out")).toEqual(["count-0.json", "count-1.json"]);
  expect(JSON.parse(home.read("a/out/count-0.json"))).toEqual({ n: 1 });
  expect(home.chats[0].body).toMatchObject({ response_format: { type: "json_schema" } });
  expect(home.chats[0].body.tools).toBeUndefined();
});

test("a pattern is sent and checked, and a fixed name replaces no file", async () => {
  const home = await new Home({ "a/system/.schema-vote.txt@regex": "yes|no\n" }).lead([
    { text: "yes" },
    { text: "no" },
    { text: "perhaps" },
  ]);
  await home.run();
  await home.run();
  await expect(home.run()).rejects.toThrow("does not fit the pattern");
  expect(home.chats[0].body.guided_regex).toBe("yes|no");
  expect([home.names("a/out"), home.texts("a/out")]).toEqual([
    ["vote.txt", "vote_1.txt"],
    ["yes", "no"],
  ]);
});
