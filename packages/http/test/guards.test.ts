import { allowedHostsOf, hostGuard, tokenGuard } from "@graph/http";
import { expect, test } from "vitest";

const requestWith = (headers: Record<string, string>): Request =>
  new Request("http://localhost:8000/", { headers });

test.each([
  [{}, undefined],
  [{ host: "GRAPHS.test:8000" }, undefined],
  [{ host: "[::1]:8000" }, undefined],
  [{ origin: "http://localhost:5173" }, undefined],
  [{ host: "localhost.other.test" }, 403],
  [{ origin: "null" }, 403],
])("the host guard gives a request with %j the status %s", (headers, status) => {
  expect(hostGuard(["graphs.test"])(requestWith(headers))?.status).toBe(status);
});

test("a caller without the token is told where it is kept", () => {
  const guard = tokenGuard("s3cret", ".graph/mcp.token");
  expect(guard(requestWith({ authorization: "Bearer s3cret" }))).toBeUndefined();
  expect(guard(requestWith({}))).toEqual({
    status: 401,
    message: expect.stringContaining(".graph/mcp.token"),
    headers: { "WWW-Authenticate": "Bearer" },
  });
});

test("a listener that others can reach must have a token", () => {
  expect(() => allowedHostsOf({ allowedHosts: ["graphs.test"], token: false })).toThrow("needs a token");
  expect(allowedHostsOf({ token: false })).toEqual(["127.0.0.1"]);
});
