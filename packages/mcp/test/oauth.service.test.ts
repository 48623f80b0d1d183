import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { mcp } from "@graph/mcp";
import { logIn, logOut } from "@graph/mcp/internal";
import { createRuntime } from "@graph/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { oauthServer } from "./oauth-server.ts";
import { plainServer } from "./plain-server.ts";
import { folder, freePort, graph, model } from "./support.ts";

const calling = (server, tool = "read") =>
  graph(
    "caller",
    { call: { type: "tool", tool: `tracker.${tool}` } },
    { tools: { tracker: { mcp: server } } },
  );

async function setUp({ client = undefined, providers = [], tools = [] } = {}) {
  const server = await oauthServer({ client });
  const path = folder();
  const logins = path("logins");
  const runtime = createRuntime({ toolSources: [mcp({ logins })], providers, tools });
  onTestFinished(() => runtime.close());
  const entry = { url: server.url };
  /** The example's page agrees at once, so a fetch does for a browser. */
  const login = (options = {}, given = entry) =>
    logIn(given, {
      logins,
      signal: new AbortController().signal,
      onAddress: (at) => void fetch(at),
      ...options,
    });
  const call = (tool = "read", given = entry) => runtime.run(calling(given, tool), {});
  return { ...server, path, logins, runtime, entry, login, call };
}

test("a run without a login says which command gets one, and goes on after it", async () => {
  const { runtime, path, entry, login, call, logins } = await setUp();
  writeFileSync(path("g.json"), JSON.stringify(calling(entry)));
  const { id, error } = await runtime.run(path("g.json"), {});
  expect(error.code).toBe("missing-login");
  expect(error.message).toContain(`run: graph login '${path("g.json")}' tracker`);
  expect((await call()).error.message).toContain(`run: graph login ${entry.url}`);

  const { file } = await login();
  expect((await runtime.resume(id)).output).toBe("Done.");
  expect([logins, file].map((each) => statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(readdirSync(logins)).toHaveLength(1);
  expect([await logOut(entry, { logins }), await logOut(entry, { logins })]).toEqual([true, false]);
  expect((await call()).error.code).toBe("missing-login");
});

test("a token goes to its own address alone, and never in place of a graph's key", async () => {
  const { url, login, call, sent } = await setUp();
  await login();
  sent.length = 0;
  await call("read", { url: url.replace("/mcp", "/other") });
  await call("read", { url: `${url}?tenant=2` });
  const { error } = await call("read", { url, headers: { authorization: "Bearer mine" } });
  expect(error.message).toContain('Check its "headers"');
  expect(sent.map(([, header]) => header)).toEqual([undefined, undefined, "Bearer mine"]);
});

test("no token reaches a journal, though the server quotes it or a graph reads its file", async () => {
  const { runtime, login, call, provider } = await setUp({ providers: [model()] });
  const { file } = await login();
  const echoed = await call("echo");
  expect(echoed.output).toBe("You are [hidden]");
  const agent = { type: "agent", model: "test/model", prompt: "Read.", attach: [file] };
  const read = await runtime.run(graph("reader", { agent }), {});
  expect(read.status).toBe("failed");
  provider.tokens.clear();
  provider.isDown = true;
  const failed = await call();
  expect(failed.error.message).toContain("No database for [hidden]");
  const journals = JSON.stringify(
    await Promise.all([echoed, read, failed].map(({ id }) => runtime.events(id))),
  );
  for (const token of provider.issued) expect(journals).not.toContain(token);
});

test("many runs whose token is refused share one refresh, and each calls once", async () => {
  const { login, call, provider, calls } = await setUp();
  await login();
  for (const round of [1, 2]) {
    provider.tokens.clear();
    const results = await Promise.all(Array.from({ length: 8 }, () => call()));
    expect(results.map(({ output }) => output)).toEqual(Array(8).fill("Done."));
    expect([provider.refreshes, calls.length]).toEqual([round, 8 * round]);
  }
});

test("a token is renewed shortly before it expires, and still used if that fails", async () => {
  const { login, call, provider } = await setUp();
  await login();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3570_000 });
  onTestFinished(() => void vi.useRealTimers());
  provider.isDown = true;
  expect((await call()).output).toBe("Done.");
  provider.isDown = false;
  expect([(await call()).output, provider.refreshes]).toEqual(["Done.", 1]);
});

test("an outage of the authorization server does not end the login", async () => {
  const { login, call, provider } = await setUp();
  await login();
  provider.tokens.clear();
  provider.isDown = true;
  expect((await call()).error.code).toBe("tool-failed");
  provider.isDown = false;
  expect((await call()).output).toBe("Done.");
});

test("a login that ends during an agent's work fails the run, and a resume repeats nothing", async () => {
  const requests = [];
  const scripted = {
    ...model(),
    async *stream(request) {
      const name = ["tracker__revoke", "tracker__read"][requests.push(request) - 1];
      yield name ? { type: "tool_call", id: name, name, args: {} } : { type: "text", text: "Read." };
      yield {
        type: "finish",
        reason: name ? "tool_calls" : "stop",
        usage: { inputTokens: 1, outputTokens: 1 },
      };
    },
  };
  const { runtime, entry, login, calls } = await setUp({ providers: [scripted] });
  await login();
  const agent = { type: "agent", model: "test/model", prompt: "Look.", tools: ["tracker"] };
  const { id, error } = await runtime.run({ ...calling(entry), nodes: { agent } }, {});
  expect(error).toMatchObject({
    code: "missing-login",
    message: expect.stringContaining("no longer accepts"),
  });
  await login();
  expect((await runtime.resume(id)).output).toBe("Read.");
  expect([calls, requests.length]).toEqual([["revoke", "read"], 3]);
  expect(requests[2].messages.at(-1).content).toBe("Done.");
});

test("the calls beside one that is refused finish first, and a resume does not repeat them", async () => {
  const paid = [];
  const pay = {
    name: "pay",
    description: "",
    input: { type: "object" },
    run: () => sleep(300, paid.push("Paid")),
  };
  const { runtime, entry, login } = await setUp({
    providers: [model(["tracker__write"], ["pay"])],
    tools: [pay],
  });
  await login();
  const agent = { type: "agent", model: "test/model", prompt: "Go.", tools: ["tracker", "pay"] };
  const source = graph("payer", { agent }, { tools: { tracker: { mcp: entry }, pay: {} } });
  const { id, error } = await runtime.run(source, {});
  expect(error.code).toBe("missing-login");
  await login({ scope: "write" });
  expect([(await runtime.resume(id)).output, paid]).toEqual(["Done.", ["Paid"]]);
});

test("a graph that a model calls as a tool stops the run for its login too", async () => {
  const provider = model(["helper"]);
  const { runtime, path, entry, login } = await setUp({ providers: [provider] });
  const agent = { type: "agent", model: "test/model", prompt: "Go.", tools: ["helper"] };
  writeFileSync(path("helper.json"), JSON.stringify({ ...calling(entry), description: "Reads." }));
  writeFileSync(
    path("g.json"),
    JSON.stringify(graph("boss", { agent }, { tools: { helper: { graph: "./helper.json" } } })),
  );
  const { id, error } = await runtime.run(path("g.json"), {});
  expect(error.code).toBe("missing-login");
  await login();
  expect((await runtime.resume(id)).status).toBe("ok");
  expect(provider.requests.map(({ messages }) => messages.at(-1).content)).toEqual(["Go.", "Done."]);
});

test("a call that needs more rights names them, and the next login keeps the old ones", async () => {
  const { login, call } = await setUp();
  expect((await login()).scope).toBe("read");
  expect((await call("write")).error.message).toMatch(/more rights.* --scope write$/);
  expect((await login({ scope: "write" })).scope).toBe("read write");
  expect((await call("write")).output).toBe("Done.");
});

test("a server that registers no clients takes the graph's", async () => {
  const redirect_uri = `http://127.0.0.1:${await freePort()}/back`;
  const oauth = { client_id: "ours", client_secret: "opensesame", redirect_uri };
  const client = { ...oauth, redirect_uris: [redirect_uri] };
  const { url, login, call, provider } = await setUp({ client });
  await expect(login()).rejects.toThrow('give its "client_id"');
  await expect(login({}, { url, oauth: { ...oauth, client_secret: "opensalami" } })).rejects.toThrow(
    "invalid_client",
  );
  await login({}, { url, oauth });
  provider.tokens.clear();
  expect((await call("read", { url, oauth: { ...oauth, client_secret: "opensalami" } })).error.code).toBe(
    "tool-failed",
  );
  expect((await call("read", { url, oauth })).output).toBe("Done.");
});

test("an answer with the wrong state is turned away, and the right one can be pasted", async () => {
  const { login, call } = await setUp();
  const verdicts = [];
  const onAddress = async (address, offer) => {
    const answer = (await fetch(address, { redirect: "manual" })).headers.get("location");
    const stray = answer.replace("state=", "state=x");
    verdicts.push((await fetch(stray)).status, offer(stray), offer("http://"), offer(` ${answer} `));
  };
  await login({ onAddress });
  expect(verdicts).toEqual([400, false, false, true]);
  expect((await call()).output).toBe("Done.");
});

test("a login that is refused or stopped leaves the earlier one", async () => {
  const { login, call } = await setUp();
  await login();
  const refuse = (address, offer) =>
    offer(`?error=access_denied&state=${new URL(address).searchParams.get("state")}`);
  await expect(login({ onAddress: refuse })).rejects.toThrow("Cannot log in to the server: access_denied.");
  const stop = new AbortController();
  await expect(login({ signal: stop.signal, onAddress: () => stop.abort() })).rejects.toThrow("abort");
  expect((await call()).output).toBe("Done.");
});

test("what cannot be logged in to is explained", async () => {
  const { url, login } = await setUp();
  const open = await plainServer({
    intercept: ({ method, response }) => !method && response.writeHead(404).end(),
  });
  await expect(login({}, { url: open.url })).rejects.toThrow("does not offer OAuth");
  await expect(login({}, { url, headers: { Authorization: "a" } })).rejects.toThrow("no login would be used");
  await expect(login({}, { url, oauth: { redirect_uri: "app://done" } })).rejects.toThrow("on this machine");
});

test("a login of a newer release is left as it is, and a damaged one is replaced", async () => {
  const { login, call } = await setUp();
  const { file } = await login();
  expect(JSON.parse(readFileSync(file, "utf8")).version).toBe(1);
  writeFileSync(file, '{"version":2}');
  expect((await call()).error.code).toBe("newer-version");
  await expect(login()).rejects.toThrow("newer release");
  writeFileSync(file, '{"version":1,"accessTo');
  expect((await call()).error.code).toBe("missing-login");
  await login();
  expect((await call()).output).toBe("Done.");
});
