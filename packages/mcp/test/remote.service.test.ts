import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { mcp } from "@graph/mcp";
import { run } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";
import { oauthServer } from "./oauth-server.ts";
import { BIN, CONFORMANCE, eventually, folder, freePort, graph } from "./support.ts";

const execute = promisify(execFile);

/** A folder whose graph reads from the server in a child, and a way to run commands there. */
function project(url) {
  const tools = { tracker: { mcp: { url: "$" + "{TRACKER}" } } };
  const path = folder({
    ".env": `TRACKER=${url}`,
    "child.json": graph("child", { call: { type: "tool", tool: "tracker.read" } }, { tools }),
    "g.graph.json": graph("parent", { child: { type: "graph", file: "./child.json" } }),
  });
  const env = { PATH: "", HOME: path() };
  const cli = (args, onAddress = (_address, _child) => {}) => {
    const running = execute(process.execPath, [BIN, ...args], { cwd: path(), env });
    onTestFinished(() => void running.child.kill());
    createInterface(running.child.stderr).on(
      "line",
      (line) => line.startsWith("http") && onAddress(line, running.child),
    );
    return running.catch((error) => error);
  };
  return { path, cli };
}

test("a person with no browser at hand pastes the answer, and the run goes on", async () => {
  const { url, provider } = await oauthServer();
  const { path, cli } = project(url);
  const failed = await cli(["run", "g.graph.json", "--id", "r"]);
  expect(failed.stderr).toContain(`graph login '${path("g.graph.json")}' tracker`);

  const login = await cli(["login", path("g.graph.json"), "tracker"], async (address, { stdin }) =>
    stdin.write(`Hello\n${(await fetch(address, { redirect: "manual" })).headers.get("location")}\n`),
  );
  expect(login.stderr).toContain("That is not the answer");
  expect(login.stdout).toContain(`The tokens are in ${path(".graph/logins")}`);
  const resumed = await cli(["resume", "r"]);
  expect(resumed.stdout).toBe("Done.\n");
  for (const token of provider.issued) expect(JSON.stringify([login, resumed])).not.toContain(token);

  const options = { toolSources: [mcp({ logins: path(".graph/logins") })], env: { TRACKER: url } };
  expect((await run(path("g.graph.json"), {}, options)).output).toBe("Done.");
  expect((await cli(["login", url, "--forget"])).stdout).toBe("The login is forgotten.\n");
  expect(await cli(["login", "g.graph.json", "traker"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"tracker"'),
  });
  expect((await cli(["login", url, "--no-open"], (_, child) => child.kill("SIGINT"))).code).toBe(130);
}, 90_000);

test("graph serve uses the login", async () => {
  const { url } = await oauthServer();
  const { cli } = project(url);
  await cli(["login", url, "--no-open"], (address) => fetch(address));
  const port = await freePort();
  void cli(["serve", "--port", String(port), "--no-token"]);
  const request = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ path: "g.graph.json", input: {}, id: "r" }),
  };
  const runs = `http://127.0.0.1:${port}/api/runs`;
  await eventually(() => fetch(runs, request));
  await eventually(async () =>
    expect(await (await fetch(`${runs}/r`)).json()).toMatchObject({ output: "Done." }),
  );
}, 90_000);

test("processes that find a token stale at once spend its refresh token once", async () => {
  const { url, provider, calls } = await oauthServer();
  const { cli } = project(url);
  await cli(["login", url, "--no-open"], (address) => fetch(address));
  provider.tokens.clear();
  provider.refreshMs = 3000;
  const runs = await Promise.all([1, 2, 3].map(() => cli(["run", "g.graph.json", "--store", "memory"])));
  expect(runs.map(({ stdout }) => stdout)).toEqual(Array(3).fill("Done.\n"));
  expect([provider.refreshes, calls.length]).toEqual([1, 3]);
}, 90_000);

test("a run outlasts a restart of the official example server", async () => {
  const script = createRequire(import.meta.url).resolve(
    "@modelcontextprotocol/server-everything/dist/index.js",
  );
  const PORT = String(await freePort());
  const url = `http://127.0.0.1:${PORT}/mcp`;
  const start = async () => {
    const child = spawn(process.execPath, [script, "streamableHttp"], { env: { PORT }, stdio: "ignore" });
    onTestFinished(() => void child.kill("SIGKILL"));
    await eventually(() => fetch(url));
    return child;
  };
  const first = await start();
  const restart = async () => {
    first.kill("SIGKILL");
    await once(first, "exit");
    await start();
    return null;
  };
  const echo = { type: "tool", tool: "all.echo", with: { message: "Hello" } };
  const nodes = {
    before: { ...echo, next: "restart" },
    restart: { type: "code", next: "after" },
    after: echo,
  };
  const source = graph("caller", nodes, { tools: { all: { mcp: { url } } } });
  expect((await run(source, {}, { toolSources: [mcp()], handlers: { restart } })).output).toBe("Echo: Hello");
}, 60_000);

// The others need a client document on the web, a grant with no person in it, or an issuer that RFC 8414 forbids.
const SCENARIOS = `metadata-default metadata-var1 metadata-var2 metadata-var3 scope-from-www-authenticate
  scope-from-scopes-supported scope-omitted-when-undefined scope-step-up scope-retry-limit token-endpoint-auth-basic
  token-endpoint-auth-post token-endpoint-auth-none pre-registration
  2025-03-26-oauth-endpoint-fallback resource-mismatch offline-access-scope offline-access-not-supported`.split(
  /\s+/,
);

test.each(SCENARIOS)("the conformance scenario auth/%s passes", { timeout: 90_000 }, async (scenario) => {
  expect(existsSync(CONFORMANCE), "Run scripts/mcp-conformance-setup.sh.").toBe(true);
  const client = `${process.execPath} ${join(import.meta.dirname, "fixtures/conformance-client.mjs")}`;
  const args = ["client", "--command", client, "--scenario", `auth/${scenario}`, "--timeout", "80000"];
  const { stdout, stderr } = await execute(
    join(CONFORMANCE, "node"),
    [join(CONFORMANCE, "conformance"), ...args],
    {
      cwd: folder()(),
    },
  ).catch((error) => error);
  expect(stdout + stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed.*OVERALL: PASSED/s);
});
