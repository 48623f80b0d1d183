import { rmSync } from "node:fs";
import { join } from "node:path";
import { toolCases } from "@graph/runtime/testing";
import { expect, test } from "vitest";
import { folderOf, put } from "../../files/test/support.ts";
import plugin, { type RetrievalConfig } from "../src/index.ts";
import { failureCases } from "./failure-cases.ts";
import { open, sourcesFor, WordModel } from "./support.ts";

const DOCUMENTS = {
  "pets/cats.md": "# Cats\n\n## Food\n\nCats eat fish.\n\n## Sleep\n\nThey nap on warm windowsills.",
  "pets/dogs.txt": "Dogs bury bones.",
  "pets-old/birds.txt": "Birds sing at dawn.",
};

/** What must hold on every back end. `newIndex` gives the config of an index that does not exist yet. */
export function backendCases(newIndex: () => RetrievalConfig): void {
  async function ingested(documents: Record<string, string> = DOCUMENTS) {
    const [dir, config, model] = [folderOf(documents), newIndex(), new WordModel()];
    const collection = await open(dir, config, model);
    const report = await collection.ingest();
    model.requests.length = 0;
    return { dir, config, model, collection, report };
  }

  failureCases(newIndex);

  test.each(toolCases)("conformance: $name", async (each) => {
    const { dir, config, model } = await ingested();
    const calls = [{ tool: "search", args: { query: "fish" } }];
    await each.run(plugin, {
      dir,
      config: { ...config, sources: ["."], embedding: "m" },
      embeddings: async () => model,
      calls,
    });
  });

  test("a search gives passages with their sources", async () => {
    const { collection, report } = await ingested();
    expect(report).toMatchObject({ added: Object.keys(DOCUMENTS), passages: 4, embedded: 4 });
    expect((await collection.search({ query: "nap on windowsills", top_k: 1 })).passages).toEqual([
      {
        source: "pets/cats.md",
        heading: "Cats > Sleep",
        text: "## Sleep\n\nThey nap on warm windowsills.",
        score: expect.closeTo(1, 0),
      },
    ]);
  });

  test("a second ingest embeds only the passages that changed, and forgets what is gone", async () => {
    const { dir, model, collection } = await ingested();
    expect(await collection.ingest()).toMatchObject({ unchanged: Object.keys(DOCUMENTS), passages: 0 });
    expect(model.requests).toEqual([]);

    put(dir, {
      "pets/cats.md": DOCUMENTS["pets/cats.md"].replace("fish", "mice"),
      "pets/eels.txt": "Eels swim.",
    });
    rmSync(join(dir, "pets/dogs.txt"));
    expect(await collection.ingest({ sources: ["pets"] })).toMatchObject({
      added: ["pets/eels.txt"],
      updated: ["pets/cats.md"],
      removed: ["pets/dogs.txt"],
      passages: 3,
      embedded: 2,
    });
    const all = JSON.stringify(await collection.search({ query: "fish bones", top_k: 100 }));
    expect(all).not.toMatch(/fish|bones/);
    expect(all).toContain("Birds");
    expect(await sourcesFor(collection, "nap on windowsills")).toEqual(["pets/cats.md"]);
  });

  test("a document of many passages can shrink", async () => {
    const parts = Array.from({ length: 140 }, (_, at) => `# Part ${at}\nText.`);
    const { dir, collection } = await ingested({ "long.md": parts.join("\n") });
    put(dir, { "long.md": parts.slice(1).join("\n") });
    expect(await collection.ingest()).toMatchObject({ passages: 139, embedded: 0 });
    put(dir, { "long.md": "Short." });
    await collection.ingest();
    expect(await sourcesFor(collection, "part", 100)).toEqual(["long.md"]);
  });

  test.each([[{ model: "test/other" }], [{ salt: "other weights" }], [{ size: 32 }]])(
    "a model that differs by %j is an error until a rebuild",
    async (difference) => {
      const { dir, config, collection: before } = await ingested();
      const collection = await open(dir, config, Object.assign(new WordModel(), difference));
      const changed = { code: "embedding-changed", message: expect.stringContaining("--rebuild") };
      put(dir, { "new.txt": "Frogs leap." });
      await expect(collection.search({ query: "bones" })).rejects.toMatchObject(changed);
      await expect(collection.ingest()).rejects.toMatchObject(changed);
      expect((await collection.ingest({ rebuild: true })).embedded).toBe(5);
      expect(await sourcesFor(collection, "bury bones")).toEqual(["pets/dogs.txt"]);
      await expect(before.search({ query: "bones" })).rejects.toMatchObject(changed);
    },
  );

  test("a rebuild with a model that does not answer leaves the index", async () => {
    const { dir, config, collection } = await ingested();
    const broken = await open(dir, config, Object.assign(new WordModel(), { mostRequests: 0 }));
    await expect(broken.ingest({ rebuild: true })).rejects.toThrow("down");
    expect(await sourcesFor(collection, "bury bones")).toEqual(["pets/dogs.txt"]);
  });

  test("a search before any ingest says what to do", async () => {
    const collection = await open(folderOf(), newIndex(), new WordModel());
    await expect(collection.search({ query: "x" })).rejects.toThrow("graph ingest");
  });
}
