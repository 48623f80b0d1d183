import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { postgres } from "@graph/plugin-postgres";
import { sqlite } from "@graph/plugin-sqlite";
import { createRuntime, type Store } from "@graph/runtime";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { sql, usePostgres } from "../../../plugins/postgres/test/support.ts";
import { withConnection } from "../../../plugins/sqlite/test/folders.ts";
import { provider } from "../../runtime/test/support.ts";
import { Folder, graphOf } from "./support.ts";

const used = usePostgres();

const shop = (price = 1000, rest = {}) =>
  graphOf(
    { ask: { type: "agent", model: "own", prompt: "Hello", max_tokens: 100 } },
    { models: { own: { model: "test/any", price: { input: 0, output: price } } }, ...rest },
  );
const project = () => new Folder({ "shop.graph.json": shop(), "new.graph.json": shop() });

/** Each costs $0.005. */
async function runIn(
  folder: Folder,
  runs: number,
  store: Store = sqlite(join(folder.path, ".graph/runs.db")),
) {
  const runtime = createRuntime({ store, providers: [provider(["Fine."])] });
  for (let at = 0; at < runs; at++) await runtime.run(join(folder.path, "shop.graph.json"), {});
  await runtime.close();
}

const contentsOf = (folder: string) =>
  readdirSync(folder).map((name) => [
    name,
    createHash("sha1")
      .update(readFileSync(join(folder, name)))
      .digest("hex"),
  ]);

test("validate shows what runs took beside the worst case, and leaves the store as it is", async () => {
  const folder = project();
  const before = await folder.graph("validate", "shop", "--json");
  expect([before.json.valid, before.json.typical, before.stderr]).toEqual([true, undefined, ""]);
  expect(folder.has(".graph")).toBe(false);

  await runIn(folder, 3);
  expect((await folder.graph("validate", "shop")).stdout).toMatch(
    /At most:.*Typically, in 3 runs:\n +median \/ highest.*the run +\$0\.0050 \/ \$0\.0050 +1 \/ 1.*ask.*too few runs.*limits\.max_cost: 0\.2/s,
  );
  await runIn(folder, 17);
  const stored = contentsOf(join(folder.path, ".graph"));
  const [ran, unused] = (await folder.graph("validate", "shop", "new", "--json")).json;
  expect(ran.typical).toMatchObject({ runs: 20, cost: { median: 0.005, p95: 0.005 } });
  expect(unused).not.toHaveProperty("typical");
  expect(contentsOf(join(folder.path, ".graph"))).toEqual(stored);

  // From another folder, the plan is the same.
  folder.write("sub/keep", "");
  const elsewhere = await folder.shell(
    "cd sub && node $GRAPH validate ../shop.graph.json --store ../.graph/runs.db",
  );
  expect(elsewhere.stdout).toMatch(/Typically, in 20 runs:\n +median \/ 95th percentile/);

  folder.write("shop.graph.json", shop(5000));
  const edited = (await folder.graph("validate", "shop")).stdout;
  expect(edited).toContain("in 20 runs of earlier versions of this file");
  expect(edited).not.toMatch(/Typically|Suggested/);
});

test("it reads a store that is being written, and one that is locked, damaged or old fails nothing", async () => {
  const folder = project();
  await runIn(folder, 1);
  const writer = new DatabaseSync(join(folder.path, ".graph/runs.db"));
  onTestFinished(() => writer.close());
  writer.exec("BEGIN IMMEDIATE");
  expect((await folder.graph("validate", "shop", "--json")).json.typical.runs).toBe(1);
  writer.exec("ROLLBACK; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");

  folder.write("others/damaged.db", "Not a database. ".repeat(100));
  folder.write("others/empty.db", "");
  withConnection(join(folder.path, "others/old.db"), (file) => {
    file.function("brotli", (text) => brotliCompressSync(text));
    const dump = new URL("../../../plugins/sqlite/test/fixtures/0.1.0/sqlite.sql", import.meta.url);
    file.exec(`PRAGMA synchronous = OFF; ${readFileSync(dump, "utf8")}`);
  });
  const others = contentsOf(join(folder.path, "others"));
  const cases = {
    ".graph/runs.db": "locked",
    "others/damaged.db": "damaged",
    "others/empty.db": "empty",
    "others/old.db": "earlier release",
  };
  for (const [store, cause] of Object.entries(cases)) {
    const { code, json, stderr } = await folder.graph(
      "validate",
      "shop",
      "new",
      "--strict",
      "--json",
      "--store",
      store,
    );
    expect([code, json[0].valid, json[0].typical]).toEqual([0, true, undefined]);
    expect(stderr.trim().split("\n")).toEqual([expect.stringContaining(cause)]);
  }
  expect(contentsOf(join(folder.path, "others"))).toEqual(others);
});

test("on PostgreSQL it makes no tables, and a server that hangs up fails nothing", async () => {
  const [folder, url] = [project(), used.server.url()];
  const validate = (store: string) => folder.graph("validate", "shop", "--json", "--store", store);
  expect((await validate(url)).json.valid).toBe(true);
  const schema = new URL(url).searchParams.get("schema");
  expect(await sql(url, `SELECT 1 FROM pg_namespace WHERE nspname = '${schema}'`)).toEqual([]);
  await runIn(folder, 2, postgres(url));
  const read = await validate(url);
  expect([read.json.typical.runs, read.stderr]).toEqual([2, ""]);

  const rude = createServer((socket) => socket.destroy());
  await new Promise<void>((resolve) => rude.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void rude.close());
  const { code, stderr } = await validate(
    `postgres://me:hunter2@127.0.0.1:${(rude.address() as AddressInfo).port}/db`,
  );
  expect([code, stderr.includes("no forecast"), stderr.includes("hunter2")]).toEqual([0, true, false]);
});

test("a store that is only to be read refuses to be written", async () => {
  const [folder, url] = [project(), used.server.url()];
  await runIn(folder, 1);
  await runIn(folder, 1, postgres(url));
  for (const store of [
    sqlite(join(folder.path, ".graph/runs.db"), { readOnly: true }),
    postgres(url, { readOnly: true }),
  ]) {
    const write = async () => store.swapRecord({ kind: "test", key: "one", value: 1 }, undefined, 0);
    await expect(write()).rejects.toThrow(/read-?only/);
    expect(await store.list()).toHaveLength(1);
    await store.close();
  }
  expect(() => sqlite(join(folder.path, "none/runs.db"), { readOnly: true })).toThrow("There is no store");
  expect(folder.has("none")).toBe(false);
});
