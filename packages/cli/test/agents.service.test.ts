import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { CHECK, CLERK, orders } from "../../agents/test/orders.ts";
import { calling, echo, isAlive, latest, toolScript } from "../../agents/test/support.ts";
import { freePort } from "../../providers/test/calls.ts";
import { type Script, strictServer } from "../../providers/test/strict/server.ts";
import { commandsIn, EXAMPLES, eventually, Folder } from "./support.ts";

function folderOf(files: Record<string, string | object> = {}): Folder {
  const folder = new Folder(files);
  folder.env.XDG_RUNTIME_DIR = folder.path;
  delete folder.env.AGENTGRAPH_CONFIG;
  return folder;
}

async function colonyOf(script: Script, agent: object = {}, rest: object = {}) {
  const server = await strictServer(script);
  const folder = folderOf({
    "config.yaml": {
      settle_ms: 20,
      models: { m: { provider: { type: "openai", api_base: server.url } } },
      agents: { a: { inputs: ["in"], output: "out", model: "m", inference_retries: 0, ...agent } },
      ...rest,
    },
  });
  return { folder, server };
}

async function lead(folder: Folder) {
  const leader = folder.start("agents", "leader", "--foreground");
  await leader.says("Leading");
  return leader;
}

const outputs = (folder: Folder, name = "out"): string[] =>
  readdirSync(join(folder.path, name))
    .filter((file) => file.includes("out-"))
    .sort()
    .map((file) => folder.read(`${name}/${file}`));

test("the commands start a leader in the background, use it and end it", async () => {
  const { folder } = await colonyOf((request) =>
    latest(request) === "bad" ? { http: { status: 400, body: "Refused." } } : echo(request),
  );
  const agents = (...args: string[]) => folder.graph("agents", ...args);
  expect(await agents("status")).toMatchObject({ code: 0, stdout: "No leader is present.\n" });
  expect(await agents("run", "a", "hi")).toMatchObject({ code: 0, stdout: "re hi\n" });
  const { pid } = (await agents("status", "--json")).json;
  onTestFinished(() => void (isAlive(pid) && process.kill(pid)));

  expect(await agents("run", "a", "bad")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Refused."),
  });
  expect(await agents("run", "b")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no agent "b"'),
  });
  expect((await agents("spawn", "b", "my b", "-p", "Be brief.", "--temperature", "0")).code).toBe(0);
  folder.write("my b/input/1.txt", "one");
  await eventually(() => expect(outputs(folder, "my b/output")).toEqual(["re one"]));
  expect((await agents("stop", "b")).stdout).toContain("no turn to stop");
  expect((await folder.graph("runs", "list")).stdout).toMatch(/\bb\b.*failed.*\ba\b/s);

  folder.write("config.yaml", "agents: [");
  expect(await agents("reload")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the config that it had"),
  });
  expect((await agents("status")).stdout).toMatch(/^b +idle +0/m);
  expect((await agents("shutdown")).stdout).toBe("The leader has shut down.\n");
  await eventually(() => expect(isAlive(pid)).toBe(false));
});

test.each(["SIGKILL", "SIGTERM"] as const)(
  "after %s mid-turn, the turn goes on and repeats no tool",
  async (signal) => {
    const turn = calling({ name: "mark", args: {} });
    let hangs = true;
    const { folder, server } = await colonyOf(
      (request) => ({
        ...turn(request),
        ...(hangs && request.body.messages.at(-1).role === "tool" && { cut: "hang" }),
      }),
      { tools: ["./mark"] },
    );
    folder.write("mark", toolScript("mark", "echo x >> marks; printf done"));
    await folder.shell("chmod +x mark");
    const first = await lead(folder);
    folder.write("in/1.txt", "one");
    await eventually(() => expect(server.requests).toHaveLength(2));
    first.child.kill(signal);
    await first.ended;
    hangs = false;
    await (await lead(folder)).says("Answered");
    expect([outputs(folder), folder.read("marks")]).toEqual([['["done"]'], "x\n"]);
    expect((await folder.graph("runs", "list", "--json")).stdout.match(/"status": "\w+"/g)).toEqual([
      '"status": "ok"',
    ]);
  },
);

test("a leader that is killed again and again answers each file once", async () => {
  // Each answer names the inputs that came after the last answer.
  const { folder } = await colonyOf(({ body: { messages } }) => ({
    text: messages
      .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
      .map(({ content }) => content)
      .join(" "),
  }));
  const written: string[] = [];
  const allAnswered = () => eventually(() => expect(outputs(folder).join(" ").split(/\s+/)).toEqual(written));
  for (let round = 0; round < 12; round++) {
    const leader = await lead(folder);
    // A turn that is killed over and over with no progress is set aside, which a slow machine could bring about.
    if (round > 0 && round % 2 === 0) await allAnswered();
    for (let file = 0; file < 3; file++) {
      written.push(`n${written.length}`);
      folder.write(`in/${written.length}.txt`, written.at(-1) as string);
      await new Promise((resolve) => setTimeout(resolve, 25 + round * 9));
    }
    leader.child.kill("SIGKILL");
    await leader.ended;
  }
  await lead(folder);
  await allAnswered();
}, 120_000);

test("status names an input that is set aside, and retry goes on with it after a kill", async () => {
  const folder = folderOf({
    "config.yaml": { agents: { a: { inputs: ["in"], output: "out", graph: CLERK.graph } } },
    [CLERK.graph]: orders(CHECK),
    "in/1 bad.txt": "BAD",
    "in/2.txt": "good",
  });
  const first = await lead(folder);
  await first.says("Answered");
  first.child.kill("SIGKILL");
  await first.ended;
  await lead(folder);
  const agents = (...args: string[]) => folder.graph("agents", ...args);
  expect((await agents("status")).stdout).toMatch(
    /a has set aside:\s+\S+in\/1 bad\.txt.*graph agents retry a/s,
  );
  expect(await agents("retry", "a", "2.txt")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("is not set aside"),
  });
  folder.write("mended", "");
  expect((await agents("retry", "a", "in/1 bad.txt", "--json")).json.retried).toHaveLength(1);
  await eventually(() => expect(outputs(folder)).toEqual(["did good", "did BAD"]));
  expect(folder.read("paid")).toBe("BAD\ngood\n");
  expect((await agents("retry", "a")).stdout).toBe("a has no input that is set aside.\n");
});

test("an approval is answered from the command line", async () => {
  const { folder } = await colonyOf(calling({ name: "list_directory", args: { path: "in" } }), {
    tools: ["ag-tool-ls"],
    approve_tools: true,
  });
  const leader = await lead(folder);
  folder.write("in/1.txt", "one");
  await leader.says("waits for a person");
  const [command] = commandsIn((await folder.graph("agents", "status")).stdout);
  expect((await folder.shell(command.replace(/^graph/, "node $GRAPH").replace("|reject", ""))).code).toBe(0);
  await leader.says("Answered");
  expect(outputs(folder)).toEqual([expect.stringContaining("in/1.txt")]);
});

test("the leader runs api-http, which ends with it even if it is killed", async () => {
  const port = await freePort();
  const { folder } = await colonyOf(echo, {}, { "api-http": { port } });
  const leader = folder.start("agents", "leader", "--foreground");
  await leader.says(".graph/openai.token");
  expect((await folder.graph("agents", "status")).stdout).toMatch(/token in \S+\.graph\/openai\.token/);
  const [baseURL, apiKey] = [`http://127.0.0.1:${port}/v1`, folder.read(".graph/openai.token").trim()];
  expect((await fetch(`${baseURL}/models`)).status).toBe(401);
  const client = new OpenAI({ baseURL, apiKey, maxRetries: 0 });
  const stream = client.chat.completions.stream({ model: "a", messages: [{ role: "user", content: "hi" }] });
  expect(await stream.finalContent()).toBe("re hi");
  leader.child.kill("SIGKILL");
  await eventually(() => expect(client.models.list()).rejects.toThrow("Connection error"));
});

test("the example colony works with no model", async () => {
  const folder = folderOf();
  cpSync(join(EXAMPLES, "colony"), folder.path, { recursive: true });
  const leader = await lead(folder);
  folder.write("inbox/note.txt", "Order more paper. The printer jams on Mondays.");
  await leader.says("archivist: Answered");
  expect(outputs(folder, "archive")).toEqual(["Filed: Order more paper. (8 words)"]);
});

test("a command for another config or store leaves the leader alone", async () => {
  const { folder } = await colonyOf(echo);
  folder.write("other.yaml", folder.read("config.yaml"));
  await lead(folder);
  const agents = (line: string) => folder.graph("agents", ...line.split(" "));
  for (const line of ["shutdown", "run a hi", "reload"])
    expect((await agents(`${line} -c other.yaml`)).stderr).toContain("and not other.yaml");
  expect((await agents("leader --store other.db")).stderr).toContain("Shut it down first");
  expect(await agents("leader -c config.yaml --store .graph/runs.db")).toMatchObject({
    stdout: "Config reloaded.\n",
  });
  expect(await agents("run a hi -c ./config.yaml")).toMatchObject({ code: 0, stdout: "re hi\n" });
});

test("spawn keeps each use of a flag that takes a list", async () => {
  const { folder } = await colonyOf(echo);
  await lead(folder);
  await folder.graph("agents", "spawn", "b", "-m", "m", "-i", "first", "-i", "second", "-o", "answers");
  folder.write("first/note.txt", "one");
  await eventually(() => expect(outputs(folder, "answers")).toEqual([expect.stringContaining("re one")]));
});
