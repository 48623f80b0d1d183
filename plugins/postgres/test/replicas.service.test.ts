import { once } from "node:events";
import { expect, test } from "vitest";
import { eventually, Folder, graphOf } from "../../../packages/cli/test/support.ts";
import { messagesIn, until } from "../../../packages/server/test/support.ts";
import { usePostgres } from "./support.ts";

const used = usePostgres();
const FILES = {
  "model.mjs": `import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
export const once = () => appendFileSync("once", "x");
export const pid = () => process.pid;
export default () => ({
  apiVersion: 1,
  name: "slow",
  async *stream() {
    appendFileSync("asked", "x");
    while (!existsSync("go")) {
      yield { type: "text", text: "." };
      await sleep(50);
    }
    yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens: 1 } };
  },
});`,
  "g.graph.json": graphOf(
    {
      first: { type: "code", run: "./model.mjs#once", next: "say" },
      say: { type: "agent", model: "slow", prompt: "Hi.", next: "ask" },
      ask: { type: "human", prompt: "Ship?", next: { yes: "ship", no: [] } },
      ship: { type: "code", run: "./model.mjs#pid" },
    },
    { models: { slow: { plugin: "./model.mjs", model: "any" } } },
  ),
};

/** They start at once, on an empty database. */
function replicas(folder: Folder, count: number) {
  const store = used.server.url();
  const start = async () => {
    const { child } = folder.start("serve", "--no-token", "--port", "0", "--store", store);
    const [url] = /http:\S+/.exec((await once(child.stderr, "data"))[0]) ?? [];
    const post = (path, body) => fetch(`${url}api/${path}`, { method: "POST", body: JSON.stringify(body) });
    return { child, post, events: async () => messagesIn(await fetch(`${url}api/runs/r/events`)) };
  };
  return Promise.all(Array.from({ length: count }, start));
}

test("one replica streams another's run, takes over when it dies, and a third answers", async () => {
  const folder = new Folder(FILES);
  const [first, ...others] = await replicas(folder, 3);
  await first.post("runs", { path: "g.graph.json", id: "r", wait: false });
  const events = await others[0].events();
  const before = await until(events, "token");
  expect(before.at(-1)).toMatchObject({ node: "say", text: expect.stringContaining(".") });

  first.child.kill("SIGKILL");
  await eventually(() => expect(folder.read("asked")).toBe("xx"));
  folder.write("go", "");
  const heard = [...before, ...(await until(events, "end"))];
  expect(heard.at(-1).result.status).toBe("paused");
  const positions = heard.flatMap(({ position }) => position ?? []);
  expect(positions).toEqual(positions.map((_, at) => at + 1));

  const replies = await Promise.all(others.map(({ post }) => post("runs/r/answer", { answer: "yes" })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  const { output } = await replies.find(({ ok }) => ok).json();
  expect(others.map(({ child }) => child.pid)).toContain(output);
  expect([folder.read("once"), folder.read("asked")]).toEqual(["x", "xx"]);
});

test("a cancel at one replica stops a call at another", async () => {
  const folder = new Folder(FILES);
  const [first, second] = await replicas(folder, 2);
  const running = first.post("runs", { path: "g.graph.json", id: "r" });
  await eventually(() => folder.read("asked"));
  await second.post("runs/r/cancel", {});
  expect(await (await running).json()).toMatchObject({ status: "cancelled" });
});

test.each(["run g", "serve --port 0", "runs list", "mcp g.graph.json"])(
  "graph %s names a refused password and a server that is down, and shows no password",
  async (command) => {
    const folder = new Folder(FILES);
    const url = Object.assign(new URL(used.server.url()), { password: "hunter2" });
    const down = Object.assign(new URL(url), { port: "1" });
    for (const [{ href }, name] of [
      [url, "store-denied"],
      [down, "store-unavailable"],
    ]) {
      const { code, stdout, stderr } = await folder.graph(...command.split(" "), "--store", href);
      expect([code > 0, stderr]).toEqual([true, expect.stringContaining(name)]);
      expect(stdout + stderr).not.toMatch(/hunter2|^\s+at /m);
    }
  },
);
