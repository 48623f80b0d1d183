import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { eventually, Folder, graphOf, type Started } from "./support.ts";

/** `wait` blocks until the file `go` is there. */
const FILES = {
  "graphs/slow.graph.json": graphOf({
    note: { type: "code", run: "./steps.mjs#note", next: "wait" },
    wait: { type: "code", run: "./steps.mjs#wait" },
  }),
  "graphs/steps.mjs": `
    import { appendFileSync, existsSync, writeFileSync } from "node:fs";
    export const note = (_, { run }) => appendFileSync("notes", run.id + "\\n");
    export async function wait(_, { run, signal }) {
      writeFileSync("waits-" + run.id, "");
      while (!existsSync("go") && !signal.aborted) await new Promise((resolve) => setTimeout(resolve, 10));
      return "done";
    }`,
};

async function urlOf({ child }: Started): Promise<string> {
  let printed = "";
  child.stderr.on("data", (text) => {
    printed += text;
  });
  await eventually(() => expect(printed).toMatch(/http:\S+\/\s/));
  return /http:\S+/.exec(printed)?.[0] as string;
}

test("no run is lost to SIGTERM or SIGKILL, whether the server or the command line held it", async () => {
  const folder = new Folder(FILES);
  const serve = (): Started => folder.start("serve", "graphs", "--port", "0", "--no-token");
  const start = (url: string, id: string): Promise<Response> =>
    fetch(`${url}api/runs`, { method: "POST", body: JSON.stringify({ path: "slow.graph.json", id }) });
  const waits = (id: string): Promise<void> => eventually(() => expect(folder.has(`waits-${id}`)).toBe(true));

  const first = serve();
  const stopped = start(await urlOf(first), "stopped");
  await waits("stopped");
  first.child.kill("SIGTERM");
  expect([(await stopped).status, (await first.ended).code]).toEqual([503, 0]);

  const second = serve();
  const killed = start(await urlOf(second), "killed").catch(() => "cut off");
  await waits("killed");
  second.child.kill("SIGKILL");
  expect(await killed).toBe("cut off");

  const url = await urlOf(serve());
  const command = folder.start(
    "run",
    "graphs/slow.graph.json",
    "--id",
    "command",
    "--store",
    "graphs/.graph/runs.db",
  );
  await waits("command");
  const streams = await Promise.all(
    ["stopped", "killed", "command"].map((id) => fetch(`${url}api/runs/${id}/events`)),
  );
  command.child.kill("SIGKILL");
  await command.ended;
  folder.write("go", "");
  for (const stream of streams)
    expect(await stream.text()).toMatch(/"event":"end".*"status":"ok".*"output":"done"/);
  expect(folder.read("notes")).toBe("stopped\nkilled\ncommand\n");
});

test("studio serves its page, and opens the browser with a code in place of the token", async () => {
  const opener = '#!/bin/sh\nprintf %s "$1" > opened';
  const folder = new Folder({ "bin/xdg-open": opener, "bin/open": opener });
  for (const name of ["xdg-open", "open"]) chmodSync(join(folder.path, "bin", name), 0o755);
  Object.assign(folder.env, {
    PATH: join(folder.path, "bin") + delimiter + process.env.PATH,
    GRAPH_TOKEN: "s3cret",
  });
  const studio = folder.start("studio", "--port", "0", "--store", "memory");
  const url = await urlOf(studio);
  await eventually(() => expect(folder.read("opened")).toMatch(/#code=\w+$/));
  const [opened, code] = folder.read("opened").split("#code=");
  const traded = await fetch(`${opened}api/sign-in`, { method: "POST", body: JSON.stringify({ code }) });
  expect(await traded.json()).toEqual({ token: "s3cret" });
  expect(await (await fetch(url)).text()).toContain("<script");
  expect((await fetch(`${url}api/files`)).status).toBe(401);
  studio.child.kill("SIGINT");
  expect((await studio.ended).stderr).not.toMatch(/s3cret|#code/);
});

test("servers that start together make one token, and print where it is", async () => {
  const folder = new Folder(FILES);
  const servers = [1, 2, 3].map(() => folder.start("serve", "graphs", "--port", "0", "--store", "memory"));
  const urls = await Promise.all(servers.map(urlOf));
  const token = folder.read("graphs/.graph/server.token").trim();
  for (const url of urls) {
    expect((await fetch(`${url}api/runs`)).status).toBe(401);
    expect((await fetch(`${url}api/runs`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(
      200,
    );
  }
  for (const { child, ended } of servers) {
    child.kill("SIGTERM");
    const { stderr } = await ended;
    expect(stderr).toContain("Bearer $(cat graphs/.graph/server.token)");
    expect(stderr).not.toContain(token);
  }
});

test("--no-token is refused on another host, and the refusal leaves nothing behind", async () => {
  const folder = new Folder();
  const { code, stderr } = await folder.graph("serve", "--host", "0.0.0.0", "--no-token");
  expect([code, stderr]).toEqual([2, expect.stringContaining("Leave out --no-token")]);
  expect([folder.has(".graph"), folder.has("sample-hello.json")]).toEqual([false, false]);
});

test.each([
  ["serve", "--token", "abc", "--no-token"],
  ["mcp", "g.graph.yaml", "--http", "--no-token", "--token=abc"],
])("%s refuses --token together with --no-token", async (...args) => {
  const { code, stderr } = await new Folder().graph(...args);
  expect([code, stderr]).toEqual([
    2,
    expect.stringContaining("--token and --no-token cannot be used together"),
  ]);
});

test("studio leaves an empty folder empty, and serve gives it the samples", async () => {
  const folder = new Folder();
  await urlOf(folder.start("studio", "--port", "0", "--no-open"));
  expect(folder.has("sample-hello.json")).toBe(false);
  await urlOf(folder.start("serve", "--port", "0"));
  expect(folder.has("sample-hello.json")).toBe(true);
});

test("a token from the command line confines its caller, until it is revoked", async () => {
  const hello = graphOf({ done: { type: "output", value: "{{ run.namespace }}" } });
  const folder = new Folder({ "hello.graph.json": hello, "other.graph.json": hello });
  const made = await folder.graph("tokens", "create", "--namespace", "acme");
  expect(made.stdout).toMatch(/^\w+\n$/);
  const token = made.stdout.trim();
  const server = folder.start("serve", "--port", "0", "--offer", "hello");
  const url = await urlOf(server);
  const headers = { authorization: `Bearer ${token}` };
  const start = (graph: string) =>
    fetch(`${url}api/runs`, { method: "POST", headers, body: JSON.stringify({ graph }) });
  expect([await (await start("hello")).json(), (await start("other")).status]).toMatchObject([
    { output: "acme" },
    404,
  ]);

  const listed = await folder.graph("tokens", "list", "--json");
  expect(listed.json).toMatchObject([{ namespace: "acme", staff: false }]);
  const revoked = await folder.graph("tokens", "revoke", listed.json[0].id);
  expect([revoked.code, (await start("hello")).status]).toEqual([0, 401]);
  const again = await folder.graph("tokens", "revoke", token);
  expect(again.code).not.toBe(0);
  server.child.kill("SIGTERM");
  const kept = [made.stderr, listed, revoked, again, await server.ended, folder.read(".graph/runs.db")];
  expect(JSON.stringify(kept)).not.toContain(token.slice(-64));
});
