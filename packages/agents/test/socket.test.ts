import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadConfig, startLeader } from "@graph/agents";
import { expect, test } from "vitest";
import { calling, echo, eventually, Home, latest, said } from "./support.ts";

test("the socket is private, a stale one is replaced, and a second leader is refused", async () => {
  const home = await new Home().lead(echo);
  const { socket } = home.leader;
  expect([dirname(socket), socket].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  await expect(startLeader(await loadConfig(undefined, home.path))).rejects.toMatchObject({
    code: "leader-exists",
  });
  expect(await home.run()).toBe("re go");

  await home.leader.close();
  home.write("run/graph-agents/leader.sock", "stale");
  await home.start();
  expect(await home.send("Status")).toBe('Active Agents: ["a"]');

  await home.leader.close();
  chmodSync(dirname(socket), 0o777);
  await expect(home.start()).rejects.toThrow("other users can reach it");
});

test("control commands get the original's replies", async () => {
  const home = await new Home().lead(echo);
  const config = { inputs: ["b/in"], output: "b/out", system: [], model: "m", prompt: null };
  const exchanges: [unknown, unknown][] = [
    [{ RunAgent: ["a", "hi", false] }, "Triggered agent a\nre hi"],
    [{ RunAgent: ["a", "hi", true] }, "re hi"],
    [{ RunAgent: ["z", null, true] }, "Agent z not found"],
    [{ StopAgent: "a" }, "Agent Stopped"],
    [{ StopAgent: "z" }, "Agent Not Found"],
    [{ SpawnAgent: { name: "b", config } }, "Agent Spawned"],
    [{ SpawnAgent: { name: "b", config } }, 'Error: There is an agent "b" already.'],
    ["Status", 'Active Agents: ["a", "b"]'],
    ["ReloadConfig", "Config reloaded"],
    ["Status", 'Active Agents: ["a"]'],
    [{ UpdateConfig: { agents: {} } }, "Config updated"],
    ["Status", "Active Agents: []"],
    [Buffer.from("{"), expect.stringMatching(/^Error/)],
    [{ RunAgent: 1 }, expect.stringMatching(/^Error: The command is wrong/)],
    ["constructor", expect.stringMatching(/^Error: There is no command/)],
    ["Shutdown", "Shutting down..."],
  ];
  for (const [command, reply] of exchanges) expect(await home.send(command)).toEqual(reply);
  await home.leader.closed;
  expect(existsSync(home.leader.socket)).toBe(false);
});

test("each request gets one turn and its own answer, and a failure is an error", async () => {
  const home = await new Home().lead((request) =>
    latest(request) === "bad" ? { http: { status: 400, body: "Refused." } } : echo(request),
  );
  const answers = await Promise.all(
    ["1", "bad", "2"].map((text) => home.run(text).catch(({ code }) => code)),
  );
  expect([answers, home.chats.length]).toEqual([["re 1", "bad-request", "re 2"], 3]);
});

test("stop aborts the turn, and the agent goes on", async () => {
  const home = await new Home().lead((request) =>
    latest(request) === "one" ? { text: "half", cut: "hang" } : echo(request),
  );
  home.write("a/in/1.txt", "one");
  await eventually(() => expect(home.chats).toHaveLength(1));
  expect(await home.ask({ StopAgent: "a" })).toEqual({ stopped: true });
  await home.chats[0].closed;
  await home.becomes({ state: "idle", pending: 0 });
  expect(home.names("a/out")).toEqual([]);
  home.write("a/in/2.txt", "two");
  expect(await home.outputs(1)).toEqual(["re two"]);
});

test("a bad reload keeps the config, and reloads at once leave an unchanged agent's turn alone", async () => {
  const home = new Home();
  await home.lead(async (request) => {
    if (latest(request) !== "slow") return echo(request);
    home.configure({ a: {}, b: { prompt: "New." } });
    await Promise.all([home.send("ReloadConfig"), home.send("ReloadConfig")]);
    return echo(request);
  });
  home.write("config.yaml", "agents: [");
  expect(await home.send("ReloadConfig")).toMatch(/^Failed to reload config: .*config\.yaml:1/s);
  expect(await home.run("slow")).toBe("re slow");
  await home.run("go", "b");
  expect(home.chats.map(said)).toEqual([["user: slow"], ["system: New.", "user: go"]]);
});

test("an agent whose folder cannot be made stops no other", async () => {
  const home = await new Home({ b: "a file" }).lead(echo, { a: {}, b: {} });
  expect(await home.status("b")).toMatchObject({
    state: "failed",
    problem: expect.stringContaining("cannot start"),
  });
  expect(await home.run()).toBe("re go");
});

async function session(home: Home, name: string, args: object = {}) {
  const { ok, data, error } = JSON.parse(await home.send({ [name]: { session_id: "../../s", ...args } }));
  if (!ok) throw new Error(error);
  return /^[[{]/.test(data) ? JSON.parse(data) : data;
}

const user = (content: string) => ({ role: "user", content });

test("a session chat sees each message once, and keeps to a tree outside the agent's folders", async () => {
  const home = await new Home().lead(echo, { a: { prompt: "Own." } });
  const steps = [
    { role: "system", content: "Extra." },
    user("one"),
    { role: "assistant", content: "re one" },
    user("two"),
  ];
  expect(await session(home, "SessionChat", { model: "a", steps, stream: false })).toMatchObject({
    ok: true,
    content: "re two",
  });
  expect(said(home.chats[0])).toEqual([
    "system: Own.\n\nExtra.",
    "user: one",
    "assistant: re one",
    "user: two",
  ]);
  expect(home.names("a/out")).toEqual([]);

  const { current_hash: hash } = await session(home, "SessionBuild", { steps, agent_name: "a" });
  const [[reply, role, path]] = await session(home, "SessionListChildren", { hash });
  expect([role, readFileSync(path, "utf8")]).toEqual(["assistant", "re two"]);
  expect(path.startsWith(home.at(".graph/agents/sessions/"))).toBe(true);
  expect(await session(home, "SessionPath", { hash: reply })).toHaveLength(4);
  expect(JSON.parse(JSON.parse(await home.send("SessionList")).data)).toEqual(["../../s"]);

  const archive = await session(home, "SessionPersist", { agent: "../a", current_hash: reply });
  await session(home, "SessionReset");
  expect([await session(home, "SessionPath", { hash: reply }), readdirSync(archive).length]).toEqual([[], 5]);
  expect([dirname(archive), archive].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o700]);
  await session(home, "SessionDeletePersisted");
  expect(existsSync(archive)).toBe(false);
  await expect(session(home, "SessionBuild", { steps: [{ role: "../x", content: "" }] })).rejects.toThrow(
    "role",
  );
});

test("a chat that fails or is empty ends, streamed or not, and leaves no agent behind", async () => {
  const replies = {
    bad: { http: { status: 400, body: "Refused." } },
    good: { text: "Fine." },
    empty: { text: "" },
  };
  const home = await new Home().lead((request) => replies[latest(request)], {
    a: { stream_output: "a/live" },
  });
  const chat = (content: string, stream: boolean) =>
    session(home, "SessionChat", { model: "a", steps: [user(content)], stream });
  const streamed = async (content: string) => {
    const { stream_path } = await chat(content, true);
    return eventually(() => readFileSync(join(stream_path, ".done"), "utf8"));
  };
  await expect(chat("bad", false)).rejects.toThrow("(bad-request)");
  expect((await chat("empty", false)).content).toBe("");
  expect(await Promise.all(["bad", "good", "empty"].map(streamed))).toEqual([
    expect.stringMatching(/^error: /),
    "Fine.",
    "",
  ]);
  expect(await home.send("Status")).toBe('Active Agents: ["a"]');
});

test("a chat that waits for an approval shows in the status and the log", async () => {
  const home = await new Home().lead(calling({ name: "list_directory", args: { path: "a/in" } }), {
    a: { tools: ["ag-tool-ls"], approve_tools: true },
  });
  const chat = session(home, "SessionChat", { model: "a", steps: [user("go")] });
  await home.becomes({ state: "waiting" });
  await home.logs(/a: It waits for a person/);
  const [{ run, waiting }] = (await home.status())?.chats ?? [];
  expect(waiting[0].prompt).toContain('"a"');
  await home.ask({ Answer: { run, id: waiting[0].id, answer: { choice: "approve" } } });
  expect((await chat).content).toContain("The folder is empty.");
});

test("a chat has the agent's tools", async () => {
  const home = await new Home().lead(calling({ name: "list_directory", args: { path: "a/in" } }), {
    a: { tools: ["ag-tool-ls"] },
  });
  expect((await session(home, "SessionChat", { model: "a", steps: [user("go")] })).content).toContain(
    "The folder is empty.",
  );
});
