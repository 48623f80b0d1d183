import { rmSync } from "node:fs";
import { join } from "node:path";
import { GraphError } from "@graph/runtime";
import { expect, test } from "vitest";
import { folderOf, put } from "../../files/test/support.ts";
import type { RetrievalConfig } from "../src/index.ts";
import { open, sourcesFor, WordModel } from "./support.ts";

/** Fails each request for which `fault` gives an error. */
class FaultyModel extends WordModel {
  fault: (texts: readonly string[]) => unknown = () => undefined;

  override async embed(texts: readonly string[]) {
    const error = await this.fault(texts);
    if (error) throw error;
    return super.embed(texts);
  }
}

const refusing = (error: Error) => (texts: readonly string[]) => texts.join().includes("POISON") && error;
const notes = (count: number, text = "Note") =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`n${at}.txt`, `${text} ${at}`]));

/** What must hold on every back end when a model fails, or when ingests and searches overlap. */
export function failureCases(newIndex: () => RetrievalConfig): void {
  async function ingested(documents: Record<string, string>) {
    const [dir, config, model] = [folderOf(documents), newIndex(), new FaultyModel()];
    const collection = await open(dir, config, model);
    await collection.ingest();
    return { dir, config, model, collection };
  }

  test.each([
    new GraphError("bad-request", "Too large."),
    new GraphError("server-error", "Too large."),
    new Error("Too large."),
  ])("a passage that is refused with $code is named, and changes nothing for other files", async (error) => {
    const { dir, model, collection } = await ingested({ "old.md": "Otters.", "gone.md": "Geese." });
    model.fault = refusing(error);
    rmSync(join(dir, "gone.md"));
    put(dir, {
      ...notes(3),
      "a.md": "POISON",
      "b.md": "# A\nSeals.\n# B\nPOISON",
      "old.md": "# A\nEels.\n# B\nPOISON",
    });
    for (const _ of ["first", "again"]) {
      const report = await collection.ingest({ prune: true });
      expect([...report.added, ...report.unchanged]).toEqual(Object.keys(notes(3)));
      expect(report.failed).toEqual([
        { source: "a.md", reason: expect.stringMatching(/"a.md".*"POISON".*Too large.*not in the index/) },
        { source: "b.md", reason: expect.stringContaining("1 of its 2 passages") },
        { source: "old.md", reason: expect.stringContaining("keeps what it had") },
      ]);
      const texts = (await collection.search({ query: "x", top_k: 100 })).passages.map(({ text }) => text);
      expect(texts.sort()).toEqual(["# A\nSeals.", "Note 0", "Note 1", "Note 2", "Otters."]);
    }
    model.fault = () => undefined;
    expect(await collection.ingest()).toMatchObject({ failed: [], embedded: 4 });
  });

  test("a batch that is too large as a whole fails no file", async () => {
    const { dir, model, collection } = await ingested({ "a.md": "Otters." });
    model.fault = (texts) => texts.length > 1 && new GraphError("bad-request", "Too many.");
    put(dir, notes(3));
    expect(await collection.ingest()).toMatchObject({ added: { length: 3 }, failed: [] });
  });

  test.each([
    ["an ingest", {}, {}],
    ["a rebuild", { rebuild: true }, {}],
    ["a rebuild for another model", { rebuild: true }, { model: "test/other", size: 32 }],
  ])("an outage during %s blames no file, and loses nothing", async (_, options, difference) => {
    const { dir, config, collection } = await ingested(notes(34));
    put(dir, notes(34, "Changed"));
    const model = Object.assign(new FaultyModel(), difference);
    model.fault = () =>
      model.requests.flat().length > 30 && new GraphError("bad-request", "No model is loaded.");
    const changes = new Set();
    const ingest = (await open(dir, config, model)).ingest({
      ...options,
      onProgress: ({ change }) => changes.add(change),
    });
    await expect(ingest).rejects.toThrow("The embedding model is not available: No model is loaded.");
    expect(changes).not.toContain("failed");
    expect(await sourcesFor(collection, "note", 100)).toHaveLength(34);
  });

  test("ingests that start together all arrive, and searches meanwhile miss nothing", async () => {
    const [dir, config] = [folderOf({ ...notes(4), "x/a": "Ants.", "y/b": "Bees." }), newIndex()];
    const lists = [["x"], ["y"], Object.keys(notes(4)), Object.keys(notes(4))];
    const together = async (rebuild?: boolean) => {
      const ingest = async (sources: string[]) =>
        (await open(dir, config, new WordModel())).ingest(rebuild ? { rebuild } : { sources });
      expect((await Promise.all(lists.map(ingest))).flatMap(({ failed }) => failed)).toEqual([]);
    };
    await together();
    const reader = await open(dir, config, new WordModel());
    for (const rebuild of [false, true]) {
      put(dir, notes(4, `Changed ${rebuild}`));
      let isDone = false;
      const writing = together(rebuild).finally(() => (isDone = true));
      do {
        expect(await sourcesFor(reader, "x", 100)).toHaveLength(6);
        await new Promise(setImmediate);
      } while (!isDone);
      await writing;
    }
  });

  test("an ingest stores nothing in an index that was rebuilt for another model meanwhile", async () => {
    const { dir, config, model, collection } = await ingested({ "a.md": "Otters." });
    const other = await open(dir, config, Object.assign(new WordModel(), { salt: "other" }));
    put(dir, { "a.md": "Eels swim.", "b.md": "Bees hum." });
    model.fault = async () => void (await other.ingest({ rebuild: true }));
    await expect(collection.ingest()).rejects.toMatchObject({ code: "embedding-changed" });
    expect(await sourcesFor(other, "bees hum")).toEqual(["b.md"]);
  });
}
