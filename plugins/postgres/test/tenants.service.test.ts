import { expect, test } from "vitest";
import { Folder, graphOf } from "../../../packages/cli/test/support.ts";
import { Fleet } from "./fleet.ts";
import { usePostgres } from "./support.ts";

const postgres = usePostgres();

test("replicas agree on a tenant's ids, and a revocation holds on all of them", async () => {
  const folder = new Folder({ "order.graph.json": graphOf({ paid: { type: "receive", signal: "paid" } }) });
  const store = postgres.server.url();
  const tokens = (...args: string[]) => folder.graph("tokens", ...args, "--store", store, "--json");
  const { id, token } = (await tokens("create", "--namespace", "acme")).json;
  const { urls } = await Fleet.start(folder, store, { size: 2 });
  const headers = { authorization: `Bearer ${token}` };
  const onEach = (path: string, init = {}) =>
    Promise.all(urls.map((url) => fetch(url + path, { headers, ...init })));

  const body = JSON.stringify({ graph: "order", id: "order-1" });
  const started = await onEach("api/runs", { method: "POST", body });
  const [first, second] = started.map((response) => response.headers.get("x-run-id"));
  expect([first, second]).toEqual([expect.stringMatching(/^order-1~/), first]);

  const streams = await onEach("api/runs/order-1/events?follow=true");
  expect((await tokens("revoke", id)).json).toEqual({ revoked: id, namespace: "acme" });
  expect((await onEach("api/runs")).map(({ status }) => status)).toEqual([401, 401]);
  for (const stream of streams) expect(await stream.text()).toContain('"event":"run_pause"');
});
