import { inspect } from "node:util";
import { postgres } from "@graph/plugin-postgres";
import { expect, test } from "vitest";
import { freePort } from "../../../scripts/lib/servers.js";

function refusalOf(url: string, options?: object) {
  try {
    postgres(url, options);
  } catch (error) {
    return error;
  }
}

test.each(["hunter/2two", "12/hunter", "hunter?2two", "hunter#2two", "hunter%zz/"])(
  "a password with a bare %s is refused, and not shown",
  (password) => {
    const error = refusalOf(`postgres://ada:${password}@127.0.0.1:1/db`);
    expect(error).toMatchObject({
      code: "invalid-call",
      message: expect.stringContaining("percent-encoded"),
    });
    expect(inspect(error)).not.toMatch(/hunter|2two/);
  },
);

test.each([{ schema: 'a"b' }, { leaseSeconds: 0 }, { maxConnections: 1.5 }, { patienceSeconds: Number.NaN }])(
  "%j is refused",
  (options) =>
    expect(refusalOf("postgres://127.0.0.1:1/db", options)).toMatchObject({ code: "invalid-call" }),
);

test("a server that is not there is named, without the password", async () => {
  const port = await freePort();
  const store = postgres(`postgres://ada:hunter2@127.0.0.1:${port}/db`);
  const error = await Promise.resolve(store.list()).catch((thrown) => thrown);
  await store.close();
  expect(error).toMatchObject({
    code: "store-unavailable",
    message: expect.stringContaining(`127.0.0.1:${port}`),
  });
  expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
});
