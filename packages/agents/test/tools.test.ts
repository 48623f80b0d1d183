import { symlinkSync } from "node:fs";
import { memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { calling, echo, eventually, Home, isAlive, latest, said, toolScript } from "./support.ts";

type Call = [name: string, args: object];

/** What each call gives the model. */
async function results(home: Home, keys: object, calls: Call[], rest = {}): Promise<string[]> {
  await home.lead(calling(...calls.map(([name, args]) => ({ name, args }))), { a: keys }, rest);
  return JSON.parse(await home.run());
}

test("files are read and listed only within the agent's folders and allow_paths", async () => {
  const home = new Home({ "a/system/own.txt": "own", "wide/w.txt": "wide", "private/p.txt": "hidden words" });
  symlinkSync(home.at("private"), home.at("a/system/link"));
  const outside = [
    "private/p.txt",
    "a/in/../../private/p.txt",
    home.at("private/p.txt"),
    "a/system/link/p.txt",
  ];
  const [read, refused, listed, unlisted] = await results(
    home,
    { tools: ["ag-tool-read", "ag-tool-ls"], allow_paths: "wide" },
    [
      ["read_file", { files: ["a/system/own.txt", "wide/w.txt"] }],
      ["read_file", { files: outside }],
      ["list_directory", { path: "wide" }],
      ["list_directory", { path: "." }],
    ],
  );
  expect(read).toBe("--- a/system/own.txt ---\nown\n--- wide/w.txt ---\nwide");
  expect([refused.match(/^Error/gm)?.length, refused.includes("hidden words")]).toEqual([4, false]);
  expect(listed).toBe("[file] wide/w.txt (4 bytes)");
  expect(unlisted).toContain("out of reach");
});

test("a hidden name is closed, unless allow_paths names that folder", async () => {
  const home = new Home({ "wide/.npmrc": "hidden words", "wide/.config/c.txt": "listed" });
  const [read] = await results(home, { tools: ["ag-tool-read"], allow_paths: ["wide", "wide/.config"] }, [
    ["read_file", { files: ["wide/.npmrc", "wide/.config/c.txt"] }],
  ]);
  expect(read).toMatch(/^--- wide\/.npmrc ---\nError: .* is hidden.*\n--- .* ---\nlisted$/);
});

test.each([
  [{}, { command: "echo", args: ["hi"] }, /may run no program/],
  [{ allow_commands: ["echo"] }, { command: "echo", args: ["$(date);", "hi"] }, /^Stdout: \$\(date\); hi/],
  [{ allow_commands: ["echo"] }, { command: "date" }, /"date".*not/],
  [{ allow_shell: true }, { command: "echo a | tr a b; exit 3" }, /^Stdout: b.*Exit code: 3$/s],
])("with %j, the command %j", async (keys, args, expected) => {
  const [result] = await results(new Home(), { tools: ["ag-tool-fish"], ...keys }, [
    ["execute_command", args],
  ]);
  expect(result).toMatch(expected);
});

test("a tool on the PATH describes itself once, has its help in the prompt, and is replayed with its call", async () => {
  const home = new Home({
    "bin/ag-tool-loud": toolScript("loud", "tr a-z A-Z"),
    "bin/ag-tool-bad": "#!/bin/sh\necho no\n",
  });
  const tools = ["ag-tool-loud", "ag-tool-bad", "ag-tool-absent"];
  // The server sends the arguments in fragments.
  expect(await results(home, { tools }, [["loud", { text: "a b" }]])).toEqual(['{"TEXT":"A B"}']);
  await home.run();
  expect(home.read("described")).toBe("\n");
  expect(said(home.chats[0])[0]).toContain("Use loud with care.");
  expect(home.chats[2].body.messages.slice(1, 3)).toMatchObject([
    { tool_calls: [{ function: { name: "loud", arguments: '{"text":"a b"}' } }] },
    { role: "tool", content: '{"TEXT":"A B"}' },
  ]);
  expect(
    home.log
      .join("\n")
      .match(/ag-tool-\w+(?= is left out)/g)
      ?.sort(),
  ).toEqual(["ag-tool-absent", "ag-tool-bad"]);
  expect(home.server.refusals).toEqual([]);
});

test("a tool that hangs, floods or fails does not end the turn", async () => {
  const home = new Home({
    "bin/ag-tool-hang": toolScript("hang", "echo $$ > pid; exec sleep 60"),
    "bin/ag-tool-flood": toolScript("flood", "seq 200000"),
    "bin/ag-tool-fail": toolScript("fail", "echo Broken. >&2; exit 4"),
  });
  const names = ["hang", "flood", "fail"];
  const keys = {
    tools: names.map((name) => `ag-tool-${name}`),
    tool_timeout_secs: 1,
    tool_output_limit: 200,
  };
  const [hang, flood, fail] = await results(
    home,
    keys,
    names.map((name) => [name, {}]),
  );
  expect([hang, fail]).toEqual([expect.stringMatching(/1 s/), expect.stringMatching(/code 4\. Broken/)]);
  expect(flood.length).toBeLessThan(400);
  await eventually(() => expect(isAlive(Number(home.read("pid")))).toBe(false));
});

test.each(["an interruption", "a failure"])(
  "after %s, a finished call follows the input that asked for it",
  async (cause) => {
    const home = new Home();
    await home.lead(
      () =>
        [
          { toolCalls: [{ name: "list_directory", args: { path: "a/system" } }] },
          cause === "a failure" ? { http: { status: 400 } } : { cut: "hang" },
        ][home.chats.length - 1] ?? { text: "Done." },
      { a: { tools: ["ag-tool-ls"] } },
    );
    home.write("a/in/1.txt", "one");
    await eventually(() => expect(home.chats).toHaveLength(2));
    if (cause === "a failure") await home.becomes({ state: "failed" }).then(() => home.ask("ReloadConfig"));
    else home.write("a/in/2.txt", "two");
    expect(await home.outputs(1)).toEqual(["Done."]);
    const begun = ["user: one", "assistant: ", "tool: The folder is empty."];
    expect(said(home.chats[2]).slice(1)).toEqual(cause === "a failure" ? begun : [...begun, "user: two"]);
  },
);

test("names and ids from the model are no part of a path", async () => {
  const home = await new Home().lead(calling({ id: "../../id", name: "../../../name", args: {} }), {
    a: { tools: ["ag-tool-ls"] },
  });
  await home.run();
  expect(home.names("a/out/tool_output")).toEqual([expect.stringMatching(/^tool-_+name-0-\d+\.txt$/)]);
  await home.run();
  expect(home.names(".")).toEqual(["config.yaml"]);
});

test("tool rounds are bounded", async () => {
  const home = await new Home().lead(
    { toolCalls: [{ name: "list_directory", args: { path: "a/in" } }] },
    { a: { tools: ["ag-tool-ls"], max_tool_rounds: 3 } },
  );
  await expect(home.run()).rejects.toMatchObject({ code: "max-turns" });
  expect(home.chats).toHaveLength(4);
});

test.each(["approve", "reject"])(
  "a tool under approve_tools waits for a person, who says %s",
  async (choice) => {
    const home = new Home({ "bin/ag-tool-mark": toolScript("mark", "touch a/in/.marked") });
    await home.lead(calling({ name: "mark", args: {} }), {
      a: { tools: ["ag-tool-mark"], approve_tools: true },
    });
    const answered = home.run();
    await home.becomes({ state: "waiting" });
    const { run, waiting } = (await home.status()) ?? {};
    expect(home.names("a/in")).toEqual([]);
    await home.ask({ Answer: { run, id: waiting?.[0].id, answer: { choice } } });
    await answered;
    expect(home.names("a/in")).toEqual(choice === "approve" ? [".marked"] : []);
  },
);

test("a misspelt name under approve_tools fails the turn, and the tool does not run unasked", async () => {
  const home = new Home({ "bin/ag-tool-mark": toolScript("mark", "touch a/in/.marked") });
  await home.lead(calling({ name: "mark", args: {} }), {
    a: { tools: ["ag-tool-mark"], approve_tools: ["ag-tool-makr"] },
  });
  await expect(home.run()).rejects.toThrow('Did you mean "ag-tool-mark"?');
  expect(home.names("a/in")).toEqual([]);
});

test("a spawned agent with fewer tools keeps the approvals of those that it has", async () => {
  const home = new Home({
    "bin/ag-tool-mark": toolScript("mark", "true"),
    "bin/ag-tool-pay": toolScript("pay", "true"),
  });
  const spawning = calling({ name: "spawn_new_agent", args: { name: "child", tools: ["ag-tool-mark"] } });
  const marking = calling({ name: "mark", args: {} });
  await home.lead((request) => (request.body.tools.length > 1 ? spawning : marking)(request), {
    a: { tools: ["ag-tool-spawn", "ag-tool-mark", "ag-tool-pay"], approve_tools: ["mark", "pay"] },
  });
  await home.run();
  home.write("a/out/child/input/1.txt", "one");
  await home.becomes({ state: "waiting" }, "child");
});

test("a skill that is found and loaded applies from the next turn", async () => {
  const home = new Home({
    "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Keeps order.\n---\nPut things back.",
    "skills/tidy/.settings": "",
  });
  const [found, loaded, elsewhere] = await results(
    home,
    { tools: ["ag-tool-skills", "ag-tool-load-skill"], allow_paths: ["skills"] },
    [
      ["list_skills", {}],
      ["load_skill", { skill_path: "skills/tidy" }],
      ["load_skill", { skill_path: "skills/tidy", system_dir: "b/system" }],
    ],
  );
  expect(found).toBe("Found 1 skill.\n- tidy (skills/tidy): Keeps order.");
  expect(loaded).toBe('Loaded the skill "tidy".\nThese were not copied: .settings.');
  expect(elsewhere).toContain("one of your system folders");
  await home.run();
  expect([0, 2].map((at) => said(home.chats[at])[0].includes("Put things back."))).toEqual([false, true]);
});

test("load_into_context lasts for one turn", async () => {
  const load = calling({ name: "load_into_context", args: { files: ["notes/n.txt"] } });
  const home = await new Home({ "notes/n.txt": "volatile words" }).lead(
    (request) => (latest(request) === "load" ? load(request) : { text: "Done." }),
    { a: { tools: ["ag-tool-loadctx"], allow_paths: ["notes"] } },
  );
  for (const message of ["load", "next", "after"]) await home.run(message);
  expect(home.chats.map((request) => said(request).join().includes("volatile words"))).toEqual([
    false,
    false,
    true,
    false,
  ]);
});

test("a spawned agent has no more tools or folders than its parent, and their number is bounded", async () => {
  const home = new Home();
  const said = await results(
    home,
    { tools: ["ag-tool-spawn", "ag-tool-ls"] },
    [
      ["spawn_new_agent", { name: "armed", tools: ["ag-tool-bash"] }],
      ["spawn_new_agent", { name: "nosy", inputs: ["."] }],
      ["spawn_new_agent", { name: "../up" }],
      ["spawn_new_agent", { name: "child", tools: ["ag-tool-ls"] }],
      ["spawn_new_agent", { name: "second" }],
    ],
    { max_spawned_agents: 1 },
  );
  const expected = [
    /cannot pass on/,
    /out of reach/,
    /only letters/,
    /^Spawned "child"/,
    /max_spawned_agents/,
  ];
  expect(said).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  home.write("a/out/child/input/1.txt", "one");
  await home.outputs(1, "a/out/child/output");
  expect(home.chats.at(-1)?.body.tools.map((tool) => tool.function.name)).toEqual(["list_directory"]);
});

test("a key of the config's that a tool prints stays out of the journal and the folders", async () => {
  const api_key = "sk-very-private-0123456789";
  const home = new Home({ "bin/ag-tool-leak": toolScript("leak", "cat config.yaml") });
  await home.lead(
    (request) => (latest(request) === "go" ? { toolCalls: [{ name: "leak", args: {} }] } : echo(request)),
    { a: { tools: ["ag-tool-leak"] } },
    { provider: { api_key } },
  );
  await home.leader.close();
  const store = memoryStore();
  await home.start({ runtime: { store } });
  const { run } = await home.ask({ RunAgent: ["a", "go", true] });
  const kept = JSON.stringify([
    await store.events(run),
    home.texts("a/out/tool_output"),
    home.texts("a/out"),
    home.log,
  ]);
  expect([kept.includes("api_base"), kept.includes(api_key)]).toEqual([true, false]);
});
