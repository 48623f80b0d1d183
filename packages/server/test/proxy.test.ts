import { expect, test } from "vitest";
import { folder, serve } from "./support.ts";

const TOKEN = { authorization: "Bearer s3cret" };
const from = (site: string) => ({ ...TOKEN, "sec-fetch-site": site });

test.each([
  // The server's own page, behind a proxy.
  ["graphs.test", "127.0.0.1:8000", "https://graphs.test:8443", from("same-origin"), 200],
  ["graphs.test", "graphs.test", "https://graphs.test:8443", from("same-origin"), 200],
  ["graphs.test", "127.0.0.1:8000", "http://graphs.test:8080", TOKEN, 200],
  ["graphs.test", "graphs.test", "http://graphs.test:8080", TOKEN, 200],
  ["graphs.test:8080", "graphs.test:80", "http://graphs.test:8080", {}, 200],
  ["localhost", "127.0.0.1:8000", "https://localhost:8443", from("same-origin"), 200],
  // Another program's page, under an allowed name.
  ["graphs.test", "graphs.test", "https://graphs.test:5173", from("same-site"), 403],
  ["graphs.test", "127.0.0.1:8000", "http://graphs.test:5173", from("cross-site"), 403],
  ["graphs.test", "127.0.0.1:8000", "http://graphs.test:5173", {}, 403],
  ["graphs.test", "graphs.test:8000", "http://graphs.test:5173", TOKEN, 403],
  ["graphs.test:8080", "127.0.0.1:8000", "http://graphs.test:5173", TOKEN, 403],
  ["localhost", "127.0.0.1:8000", "http://localhost:5173", TOKEN, 403],
  // A name that was rebound to this machine is of the same origin to the browser.
  ["graphs.test", "other.test:8000", "http://other.test:8000", from("same-origin"), 403],
  ["graphs.test", "127.0.0.1:8000", "https://other.test:8443", from("same-origin"), 403],
])("allowing %s, Host %s from %s with %j gets %i", async (allowed, host, origin, headers, status) => {
  const { send } = await serve({}, { allowedHosts: [allowed], page: folder() });
  const response = await send("POST api/validate", { text: "graph: 1" }, { host, origin, ...headers });
  expect(response.status).toBe(status);
  if (status === 403) expect(response.body.detail).toContain(`--allow-host ${new URL(origin).host}.`);
});

test("a browser that opens a name which is not allowed gets a page that says what to do", async () => {
  const { send } = await serve({}, { page: folder({ "index.html": "Studio" }) });
  const open = (host: string) => send("GET ", undefined, { host, accept: "text/html,*/*" });
  expect(await open("graphs.test:8443")).toMatchObject({
    status: 403,
    body: expect.stringContaining("--allow-host graphs.test:8443"),
  });
  expect((await open("<b>")).body).toContain("&lt;b&gt;");
});
