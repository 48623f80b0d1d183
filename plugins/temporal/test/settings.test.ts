import { inspect } from "node:util";
import { temporal } from "@graph/plugin-temporal";
import { createRuntime, memoryStore } from "@graph/runtime";
import { afterEach, expect, test, vi } from "vitest";
import { freePort } from "../../../scripts/lib/servers.js";

const GRAPH = { graph: 1, input: {}, nodes: { a: { type: "human", prompt: "Go?", next: { yes: [] } } } };

afterEach(() => void vi.unstubAllEnvs());

test.each([
  [{ address: "https://ada:hunter2@127.0.0.1:7233" }, "HOST:PORT"],
  [{ apiKey: "hunter2\n" }, "line break"],
  [{ tls: { key: "hunter2" } }, "both"],
  [{ taskQueue: "" }, "need names"],
])("%j is refused, and not shown", (options, said) => {
  expect(() => temporal(options)).toThrow(said);
  expect(() => temporal(options)).not.toThrow("hunter2");
});

test("a certificate's file that is missing is named by its variable", () => {
  vi.stubEnv("TEMPORAL_TLS_CLIENT_CERT_PATH", "no such file.pem");
  expect(() => temporal()).toThrow("TEMPORAL_TLS_CLIENT_CERT_PATH (ENOENT)");
});

test("a server that is not there is named, and no run is stored", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const runtime = createRuntime({ executor: temporal({ address, apiKey: "hunter2" }) });
  const error = await runtime.run(GRAPH).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "temporal-unavailable", message: expect.stringContaining(address) });
  expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
  expect(await runtime.list()).toEqual([]);
  await runtime.close();
});

test("a runtime without the executor can read such a run, and never takes it over", async () => {
  const store = memoryStore();
  const wake = () => Promise.reject(new Error("away"));
  const executor = { apiVersion: 1, place: () => "far://away", wake, inspect: wake, close() {} } as const;
  const caller = createRuntime({ store, executor });
  await expect(caller.run(GRAPH, {}, { env: { KEY: "x" } })).rejects.toMatchObject({ code: "invalid-call" });
  await expect(caller.run(GRAPH, {}, { id: "r" })).rejects.toThrow("away");
  const runtime = createRuntime({ store });
  expect(await runtime.takeUp("r")).toBeUndefined();
  for (const call of [runtime.resume, runtime.cancel])
    await expect(call("r")).rejects.toMatchObject({ code: "missing-executor" });
  expect(await runtime.list()).toMatchObject([{ status: "running", executor: "far://away" }]);
  expect(await store.inbox("r")).toEqual([]);
});
