import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Embeddings } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";
import { folderOf, put } from "../../files/test/support.ts";
import { type Collection, openCollection, type RetrievalConfig } from "../src/index.ts";
import { FILES, LetterModel } from "./fixtures/0.1.0/project.mjs";
import { sourcesFor, WordModel } from "./support.ts";

const DOCUMENTS = {
  "hr/pay.md": "Salaries rose.",
  "faq/post.md": "Parcels travel.",
  "faq/shop/hours.md": "Open late.",
};
const FAQ = ["faq/post.md", "faq/shop/hours.md"];

const seenBy = async (collection: Collection) => (await sourcesFor(collection, "salary", 100)).sort();

/**
 * What must hold, on every back end, for configs that name no collection. `ofRelease` puts the index that 0.1.0 wrote
 * in place for the project in `dir`.
 */
export function ownershipCases(
  place: () => RetrievalConfig,
  ofRelease: (dir: string) => Promise<RetrievalConfig>,
): void {
  /** With no `graph`, as a program opens it. */
  async function open(
    dir: string,
    graph: string | undefined,
    config: RetrievalConfig,
    model: Embeddings = new WordModel(),
  ) {
    const tool = graph && { graph, alias: "docs" };
    const collection = await openCollection(
      { ...place(), embedding: "m", ...config },
      { dir, embeddings: async () => model, ...tool },
    );
    onTestFinished(() => collection.close());
    return collection;
  }

  async function ingested(...args: Parameters<typeof open>) {
    const collection = await open(...args);
    await collection.ingest();
    return collection;
  }

  test.each([
    ["graphs", "hr", "faq"],
    ["programs", undefined, undefined],
  ])("two %s in one folder see, prune and rebuild only their own sources", async (_, one, two) => {
    const dir = folderOf(DOCUMENTS);
    const hr = await ingested(dir, one, { sources: ["hr"] });
    const other = Object.assign(new WordModel(), { model: "test/other" });
    const faq = await open(dir, two, { sources: ["faq"] }, other);
    await expect(seenBy(faq)).rejects.toMatchObject({ code: "missing-index" });
    for (const options of [{}, { prune: true }, { rebuild: true }]) {
      expect((await faq.ingest(options)).removed).toEqual([]);
      expect([await seenBy(hr), await seenBy(faq)]).toEqual([["hr/pay.md"], FAQ]);
    }
  });

  test("graphs without sources see only what was ingested for each", async () => {
    const dir = folderOf(DOCUMENTS);
    const [hr, faq] = [await open(dir, "hr", {}), await open(dir, "faq", {})];
    await hr.ingest({ sources: ["hr"] });
    await faq.ingest({ sources: ["faq"], prune: true });
    expect([await seenBy(hr), await seenBy(faq)]).toEqual([["hr/pay.md"], FAQ]);
  });

  test("graphs that name one collection share all of it", async () => {
    const dir = folderOf(DOCUMENTS);
    await ingested(dir, "hr", { sources: ["hr"], collection: "all" });
    const faq = await ingested(dir, "faq", { sources: ["faq"], collection: "all" });
    expect(await seenBy(faq)).toEqual([...FAQ, "hr/pay.md"]);
  });

  test("a source that leaves a graph is hidden at once, and pruned from that graph alone", async () => {
    const dir = folderOf(DOCUMENTS);
    await ingested(dir, "all", { sources: ["hr", "faq"] });
    const hr = await open(dir, "hr", { sources: ["./hr/"] });
    expect(await hr.ingest()).toMatchObject({ unchanged: ["hr/pay.md"], embedded: 0 });
    const all = await open(dir, "all", { sources: ["faq"] });
    expect(await seenBy(all)).toEqual(FAQ);
    expect(await all.ingest({ prune: true })).toMatchObject({ removed: ["hr/pay.md"], embedded: 0 });
    expect(await seenBy(hr)).toEqual(["hr/pay.md"]);
  });

  test("hidden passages do not crowd out a graph's own, however well they match", async () => {
    const dir = folderOf({
      "hr/pay.md": "# Salary\nSalary.\n".repeat(60),
      "faq/a.md": "No salary is listed here.",
    });
    await ingested(dir, "g", { sources: ["hr", "faq"] });
    expect(await sourcesFor(await open(dir, "g", { sources: ["faq"] }), "salary")).toEqual(["faq/a.md"]);
  });

  test("a hidden file that one graph names does not come with its folder for another", async () => {
    const dir = folderOf({ "faq/a.md": "Open.", "faq/.pay.md": "Salary." });
    await ingested(dir, "hr", { sources: ["faq", "faq/.pay.md"] });
    expect(await seenBy(await ingested(dir, "faq", { sources: ["faq"] }))).toEqual(["faq/a.md"]);
  });

  test("projects that agree in every name keep apart, also after a move or a copy", async () => {
    const top = folderOf({
      "one/docs/one.md": "First.",
      "two/docs/two.md": "Second.",
      "data/far.md": "Far.",
    });
    const at = (name: string) => [join(top, name), "ask", { sources: ["docs", join(top, "data")] }] as const;
    await (await ingested(...at("one"))).close();
    await (await open(...at("two"))).ingest({ prune: true });
    put(top, { "deep/.keep": "" });
    renameSync(join(top, "one"), join(top, "deep/moved"));
    const moved = await open(...at("deep/moved"));
    expect(await seenBy(moved)).toEqual(["../data/far.md", "docs/one.md"]);
    expect((await moved.ingest({ prune: true })).unchanged).toEqual(["docs/one.md"]);

    cpSync(join(top, "deep/moved"), join(top, "one"), { recursive: true });
    renameSync(join(top, "one/docs/one.md"), join(top, "one/docs/copy.md"));
    const copy = await open(...at("one"));
    await copy.ingest({ prune: true });
    expect(await seenBy(copy)).toEqual(["../data/far.md", "docs/copy.md"]);
    expect(await seenBy(moved)).toEqual(["../../data/far.md", "docs/one.md"]);
    expect(await seenBy(await open(...at("two")))).toEqual(["../data/far.md", "docs/two.md"]);
  });

  test("a program and a graph with the same sources find what the other ingested last", async () => {
    const dir = folderOf(DOCUMENTS);
    const graph = await ingested(dir, "hr", { sources: ["hr"] });
    const program = await open(dir, undefined, { sources: ["hr"] });
    expect(await seenBy(program)).toEqual(["hr/pay.md"]);
    put(dir, { "hr/new.md": "Bonuses." });
    await program.ingest();
    expect(await seenBy(graph)).toEqual(["hr/new.md", "hr/pay.md"]);
  });

  test("an index of 0.1.0 gives each graph its own sources, before, during and after its first ingest", async () => {
    const dir = folderOf(FILES);
    const config = await ofRelease(dir);
    const model = new LetterModel();
    const graph = (name: string, more = {}, using: Embeddings = model) =>
      open(dir, name, { ...config, sources: [name], ...more }, using);
    const [staff, help] = [await graph("staff"), await graph("help")];
    const own = [["staff/pay.md"], ["help/post.md", "help/returns.md"]];
    expect([await seenBy(staff), await seenBy(help)]).toEqual(own);
    await expect(seenBy(await graph("other"))).rejects.toMatchObject({ code: "missing-index" });

    put(dir, { "help/new.md": "Gifts." });
    const down = await graph(
      "help",
      {},
      Object.assign(new WordModel(), { model: model.model, mostRequests: 0 }),
    );
    for (const rebuild of [true, false]) {
      await expect(down.ingest({ rebuild })).rejects.toThrow("down");
      expect(await seenBy(help)).toEqual(own[1]);
    }

    rmSync(join(dir, "help/post.md"));
    expect(await help.ingest({ prune: true })).toMatchObject({ removed: ["help/post.md"], embedded: 1 });
    expect([await seenBy(staff), await seenBy(help)]).toEqual([own[0], ["help/new.md", "help/returns.md"]]);
    expect(await seenBy(await graph("help", { collection: "documents" }))).toEqual(Object.keys(FILES).sort());

    const elsewhere = folderOf({ "staff/pay.md": "Another project's." });
    const stranger = await open(elsewhere, "staff", { ...config, sources: ["staff"] }, model);
    await expect(seenBy(stranger)).rejects.toMatchObject({ code: "missing-index" });
  });
}
