import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { openaiServer, type ReplyChunk } from "@graph/server/openai";
import { compileSchema } from "@graph/spec/plan";
import { Hono } from "hono";
import { expect, test } from "vitest";
import { APPROVAL, folder, serve } from "./support.ts";

const FILES = { "a.graph.json": APPROVAL };
const PAGE = { "index.html": "<title>Studio</title>", "assets/app-1a2b3c4d.js": "1", "../secret.txt": "no" };

test.each([
  [{}, 200],
  [{ origin: "http://localhost:8000" }, 200],
  [{ host: "graphs.test:9000", origin: "http://graphs.test:9000" }, 200],
  [{ origin: "https://graphs.test" }, 200],
  [{ origin: "http://localhost:5173" }, 403],
  [{ origin: "https://other.test" }, 403],
  [{ origin: "null" }, 403],
  [{ host: "other.test:8000" }, 403],
  [{ authorization: "Bearer wrong" }, 401],
  [{ authorization: "" }, 401],
])("a request with %j gets %i", async (changed, expected) => {
  const { send } = await serve(FILES, { token: "s3cret", allowedHosts: ["graphs.test"] });
  const { status, body } = await send("GET api/files", undefined, {
    authorization: "Bearer s3cret",
    ...changed,
  });
  expect([status, typeof body.detail]).toEqual([expected, expected === 200 ? "undefined" : "string"]);
});

test("every route but health and webhooks needs the token", async () => {
  const open = await serve(FILES);
  const { send } = await serve(FILES, { token: "s3cret" });
  const { paths } = await open.ok("GET openapi.json");
  for (const [path, methods] of Object.entries<object>(paths)) {
    // A webhook asks for a signature, which triggers.test.ts checks.
    if (path.startsWith("/hooks/")) continue;
    for (const method of Object.keys(methods)) {
      const line = `${method.toUpperCase()} ${path.slice(1).replace(/\{\w+\}/, "x")}`;
      expect((await send(line)).status, line).toBe(path === "/health" ? 200 : 401);
    }
  }
});

test.each([
  ["POST api/runs", "{", 422, "not JSON"],
  ["POST api/runs", "[]", 422, "does not fit"],
  ["POST api/runs", {}, 422, '"path"'],
  ["POST api/runs", { path: "a.graph.json", mdoe: "dry" }, 422, "mdoe"],
  ["POST api/runs", { path: "a.graph.json", input: "x" }, 400, "takes none"],
  ["POST api/runs", { text: "graph: 1" }, 400, "nodes"],
  ["POST api/runs", { text: "x".repeat(2000) }, 413, "1000 bytes"],
  ["POST api/runs", { path: "b.graph.json" }, 404, "b.graph.json"],
  ["GET api/runs?limit=0", undefined, 422, "limit"],
  ["GET api/runs?status=done", undefined, 422, "paused"],
  ["GET api/runs?cursor=x", undefined, 422, "cursor"],
  ["GET api/runs/x/events", undefined, 404, 'no run "x"'],
  ["POST api/runs/x/cancel", undefined, 404, 'no run "x"'],
  ["GET api/files/%E0", undefined, 404, "no graph file"],
  ["PUT api/runs", {}, 405, "POST, GET"],
  ["GET nothing", undefined, 404, "openapi.json"],
])("%s with %j gets %i", async (line, sent, expected, words) => {
  const { status, body } = await (await serve(FILES, { maxBodyBytes: 1000 })).send(line, sent);
  expect([status, body.detail]).toEqual([expected, expect.stringContaining(words)]);
});

test("the responses fit the OpenAPI document", async () => {
  const { ok } = await serve({}, { preset: "offline" });
  const { paths } = await ok("GET openapi.json");
  await ok("POST api/runs", { text: JSON.stringify(APPROVAL) });
  await ok("POST api/runs", {
    path: "sample-hello.json",
    input: "x",
    id: "sample-hello",
    thread: "sample-hello",
  });
  const reads = Object.keys(paths).filter(
    (path) => paths[path].get?.responses[200].content["application/json"],
  );
  expect(reads.length).toBeGreaterThan(12);
  // Those of one evaluation are held to it in evaluations.test.ts.
  for (const path of reads.filter((each) => !each.startsWith("/api/evaluations/"))) {
    const url = path
      .slice(1)
      .replace(/\{\w+\}/, path.includes("files") ? "sample-hello.json" : "sample-hello")
      .replace(/^api\/ui\/.*/, "$&/chat/messages")
      .replace("api/forecast", "$&?path=sample-hello.json");
    const { schema } = paths[path].get.responses[200].content["application/json"];
    expect(compileSchema(schema)(await ok(`GET ${url}`)).problems, path).toEqual([]);
  }
});

test("the page is served under a prefix with a strict policy, and needs no token", async () => {
  const { send } = await serve(FILES, { page: folder(PAGE), basePath: "tools/graphs/", token: "s3cret" });
  expect((await send("GET tools/graphs")).headers.get("location")).toBe("./graphs/");
  const { body, headers } = await send("GET tools/graphs/");
  expect(body).toBe(PAGE["index.html"]);
  expect(headers.get("content-security-policy")).toMatch(/default-src 'none'; script-src 'self';/);
  expect((await send("GET tools/graphs/assets/app-1a2b3c4d.js")).headers.get("content-type")).toContain(
    "javascript",
  );
  expect((await send("GET tools/graphs/api/files")).status).toBe(401);
  for (const path of ["", "api/files", "tools/graphs/..%2Fsecret.txt", "tools/graphs/assets"])
    expect((await send(`GET ${path}`)).status).toBe(404);
});

test("over a socket, a body may be absent or of unstated length", async () => {
  const { url } = await (await serve(FILES, { maxBodyBytes: 1000, token: false })).server.listen();
  const post = (sent: string): Promise<Response> =>
    fetch(`${url}api/validate`, {
      method: "POST",
      body: new Blob([sent]).stream(),
      duplex: "half",
    } as RequestInit);
  expect((await post('{ "path": "a.graph.json" }')).status).toBe(200);
  expect((await post(" ".repeat(3_000_000))).status).toBe(413);
  expect((await fetch(`${url}api/validate`, { method: "POST", body: " ".repeat(8_000_000) })).status).toBe(
    413,
  );
  expect(await (await fetch(`${url}api/files/a.graph.json`, { method: "DELETE" })).json()).toEqual({
    files: [],
  });
});

test("it can be mounted in another app", async () => {
  const { server } = await serve(FILES);
  const response = await new Hono().mount("/graphs", server.fetch).request("/graphs/api/files");
  expect(await response.json()).toMatchObject({ files: [{ id: "a" }] });
});

test("a folder that is not there is named", async () => {
  await expect(serve(join(folder(), "absent"))).rejects.toThrow("There is no folder");
});

test("a body with a number that would lose digits is refused, with its place", async () => {
  const { send } = await serve(FILES);
  const { status, body } = await send("POST api/runs", '{"input": {"id": 1234567890123456789}}');
  expect([status, body.detail]).toEqual([422, expect.stringContaining('at "input.id" has more digits')]);
});

test("a token may have any printable ASCII, and a header of another kind is unauthorized", async () => {
  const { send } = await serve(FILES, { token: "pa$$w0rd!#" });
  const statusWith = async (authorization: string) =>
    (await send("GET api/files", undefined, { authorization })).status;
  const headers = ["bearer  pa$$w0rd!#", "Bearer pa$$w0rd!", "Basic cGFzcw==", "Bearer"];
  expect(await Promise.all(headers.map(statusWith))).toEqual([200, 401, 401, 401]);
});

test("a slow reader holds back the source of its stream, and one that leaves ends it", async () => {
  let [made, hasEnded] = [0, false];
  async function* chunks(): AsyncGenerator<ReplyChunk> {
    try {
      for (; made < 10_000; made++) yield { type: "text", text: "word ".repeat(4000) };
    } finally {
      hasEnded = true;
    }
  }
  const site = openaiServer({ list: async () => [], reply: async () => ({ id: "a", chunks: chunks() }) });
  const body = JSON.stringify({ model: "m", stream: true, messages: [{ role: "user", content: "Hi" }] });
  const response = await site.fetch(
    new Request("http://localhost/v1/chat/completions", { method: "POST", body }),
  );
  const reader = (response.body as ReadableStream).getReader();
  for (let read = 0; read < 20; read++) await reader.read();
  // The source waits for nothing else, so it would have run to its end by the next turn of the event loop.
  await setImmediate();
  expect([made > 15, made < 25, hasEnded]).toEqual([true, true, false]);
  await reader.cancel();
  await setImmediate();
  expect([made < 25, hasEnded]).toEqual([true, true]);
});

test("HEAD gives the headers of a stream, and no body", async () => {
  const { ok, server } = await serve(FILES);
  await ok("POST api/runs", { path: "a.graph.json", id: "a" });
  const response = await server.fetch(
    new Request("http://localhost/api/runs/a/events?follow=true", { method: "HEAD" }),
  );
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-store",
    "x-run-id": "a",
  });
  expect(response.body).toBeNull();
});

test.each([10, 200_000])("a journal whose input has %i characters comes whole", async (length) => {
  const echo = { graph: 1, nodes: { a: { type: "output", value: "{{ input.task }}" } } };
  const { ok } = await serve({ "echo.graph.json": echo });
  const task = "é".repeat(length);
  await ok("POST api/runs", { path: "echo.graph.json", input: task, id: "a" });
  const { events } = await ok("GET api/runs/a/journal");
  expect([events[0].input, events.at(-1).event]).toEqual([{ task }, "run_end"]);
});
