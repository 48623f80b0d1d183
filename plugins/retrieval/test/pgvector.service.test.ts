import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderOf } from "../../files/test/support.ts";
import { sql, usePostgres } from "../../postgres/test/support.ts";
import { backendCases } from "./backend-cases.ts";
import { ownershipCases } from "./ownership-cases.ts";
import { fixture, open, sourcesFor, WordModel } from "./support.ts";

const used = usePostgres();

backendCases(() => ({ index: used.server.database, collection: randomUUID() }));
ownershipCases(
  () => ({ index: used.server.database }),
  async () => {
    await sql(used.server.database, "CREATE DATABASE release");
    const index = Object.assign(new URL(used.server.database), { pathname: "/release" }).href;
    await sql(index, String(fixture("postgres.sql")));
    return { index };
  },
);

test("collections in one database keep apart", async () => {
  const ingested = async (name: string) => {
    const config = { index: used.server.database, collection: name };
    const collection = await open(folderOf({ [`${name}.txt`]: "Dogs bury bones." }), config, new WordModel());
    await collection.ingest({ rebuild: true });
    return collection;
  };
  const both = [await ingested("one"), await ingested("two")];
  expect(await Promise.all(both.map((each) => sourcesFor(each, "bones", 10)))).toEqual([
    ["one.txt"],
    ["two.txt"],
  ]);
});

test("the server gets the password that the entry names, and never PGPASSWORD unasked", async () => {
  const url = new URL(used.server.database);
  const api_key = decodeURIComponent(url.password);
  const index = Object.assign(url, { password: "" }).href;
  vi.stubEnv("PGPASSWORD", api_key);
  onTestFinished(() => void vi.unstubAllEnvs());
  const ingest = async (config: object) =>
    (
      await open(
        folderOf({ "a.txt": "Dogs." }),
        { index, collection: randomUUID(), ...config },
        new WordModel(),
      )
    ).ingest();
  await expect(ingest({})).rejects.toThrow("it asks for a password");
  expect((await ingest({ api_key })).added).toEqual(["a.txt"]);
});

test("a wrong password is named, and not shown", async () => {
  const index = Object.assign(new URL(used.server.database), { password: "hunter2" }).href;
  const collection = await open(folderOf(), { index }, new WordModel());
  const { code, message } = await collection.search({ query: "x" }).catch((error) => error);
  expect([code, /password authentication/.test(message), message.includes("hunter2")]).toEqual([
    "index-failed",
    true,
    false,
  ]);
});
