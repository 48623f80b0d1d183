import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { folderOf, pdfOf, put } from "../../files/test/support.ts";
import { redirecting, sending, serve } from "../../web-search/test/support.ts";
import { sqliteBackend } from "../src/backends/sqlite.ts";
import { chunk } from "../src/chunk.ts";
import { openCollection, type Progress } from "../src/index.ts";
import { backendCases } from "./backend-cases.ts";
import { ownershipCases } from "./ownership-cases.ts";
import { fixture, open, sourcesFor, WordModel } from "./support.ts";

describe("on SQLite", () => {
  backendCases(() => ({}));
  ownershipCases(
    () => ({}),
    async (dir) => {
      put(dir, { ".graph/index/documents.db": gunzipSync(fixture("documents.db.gz")) });
      return {};
    },
  );

  test("words alone find stems, accents, codes and scripts without spaces, and a query is never syntax", async () => {
    const documents = {
      a: "The printers jammed.",
      b: "Café E-4012",
      c: "東京の天気は晴れです。",
      d: "\ufeff4012 e\0 after",
    };
    const collection = await open(folderOf(documents), {});
    await collection.ingest();
    const expected = {
      "printer jams": "a",
      cafe: "b",
      "e-4012": "b",
      天気: "c",
      after: "d",
      'NOT "jammed* (x:': "a",
    };
    for (const [query, source] of Object.entries(expected))
      expect(await sourcesFor(collection, query, 4), query).toEqual([source]);
    expect(await sourcesFor(collection, "?!")).toEqual([]);
  });

  test("a URL of another scheme is refused, and not taken for a path", async () => {
    const collection = await open(folderOf({}), { sources: ["s3://bucket/notes"] });
    await expect(collection.ingest()).rejects.toThrow("starts with s3://");
  });

  test("adding or dropping the model is a change of model", async () => {
    const dir = folderOf({ a: "text" });
    const [words, vectors] = [await open(dir, {}), await open(dir, {}, new WordModel())];
    await words.ingest();
    await expect(vectors.ingest()).rejects.toThrow("made with no embedding model");
    await vectors.ingest({ rebuild: true });
    await expect(words.search({ query: "text" })).rejects.toThrow("made with test/words");
  });

  test("a file that is not an index, or a newer one, is left as it is", async () => {
    const dir = folderOf({ "docs/a": "text", "junk.db": "not a database at all" });
    const inFile = (collection: string) => open(dir, { sources: ["docs"], index: ".", collection });
    const first = await inFile("newer");
    await first.ingest();
    await first.close();
    const scripts = {
      newer: `UPDATE info SET json = '{"version":2}'`,
      other: "CREATE TABLE passages (mine)",
    };
    for (const [name, sql] of Object.entries(scripts)) new DatabaseSync(join(dir, `${name}.db`)).exec(sql);

    for (const [name, code] of Object.entries({
      newer: "newer-index",
      other: "invalid-index",
      junk: "index-failed",
    })) {
      const before = readFileSync(join(dir, `${name}.db`));
      await expect((await inFile(name)).ingest({ rebuild: true })).rejects.toMatchObject({ code });
      expect(readFileSync(join(dir, `${name}.db`)).equals(before)).toBe(true);
    }
  });
});

test.each([
  [{ collection: "../up" }, "is named with letters"],
  [{ chunk_chars: 100, overlap_chars: 51 }, "at most half"],
  [{ index: "ftp://host.test" }, "must be a folder"],
  [{ topk: 3 }, 'Did you mean "top_k"'],
])("the config %j is refused", async (config, words) => {
  await expect(open(folderOf(), config)).rejects.toThrow(words);
});

test("Qdrant needs a model, and its failure names it", async () => {
  const { url, requests } = await serve(sending("application/json", '{"status":{"error":"Wrong key"}}', 403));
  await expect(open(folderOf(), { index: url })).rejects.toThrow('"embedding" model is needed');
  const collection = await open(folderOf(), { index: `${url}/behind/` }, new WordModel());
  await expect(collection.search({ query: "x" })).rejects.toThrow(/Qdrant.*Wrong key\. Check "api_key"/);
  expect(requests).toEqual(["/behind/collections/documents/exists"]);
});

describe("ingest", () => {
  test("reads text, PDF and HTML, passes over the rest, and tells its progress", async () => {
    const dir = folderOf({
      "a b.pdf": pdfOf("Walruses"),
      "b.html": "<script>hidden()</script><h1>Seals</h1><p>They bark.",
      "c.png": Uint8Array.of(0),
      ".env": "hidden",
    });
    const collection = await open(dir, {}, new WordModel());
    const seen: Progress[] = [];
    const report = await collection.ingest({
      sources: [".", "b.html"],
      onProgress: (step) => seen.push(step),
    });
    expect(report).toMatchObject({
      added: ["a b.pdf", "b.html"],
      skipped: [{ source: "c.png" }],
      failed: [],
    });
    expect(seen.map(({ change, done, total, embedded }) => `${change} ${done}/${total} ${embedded}`)).toEqual(
      ["skipped 1/3 0", "embedding 1/3 0", "added 2/3 2", "added 3/3 2"],
    );
    expect((await collection.search({ query: "walruses hidden" })).passages).toMatchObject([
      { text: "Walruses" },
      { heading: "Seals", text: "# Seals\n\nThey bark." },
    ]);
  });

  test("fails a document in a folder that is not UTF-8 or no PDF, and goes on with the others", async () => {
    const dir = folderOf({
      "menu.TXT": Buffer.from("café", "latin1"),
      "report.pdf": Buffer.alloc(100),
      "seals.md": "Seals bark.",
    });
    expect(await (await open(dir, {})).ingest()).toMatchObject({
      added: ["seals.md"],
      skipped: [],
      failed: [{ source: "menu.TXT", reason: expect.stringContaining("UTF-8") }, { source: "report.pdf" }],
    });
  });

  test("stores what a PDF gives, and fails it on every ingest while a page is unread", async () => {
    const pdf = pdfOf("Walruses", { drawing: "612 0 0 792 0 0 cm /I Do" });
    const { url } = await serve((_, response) =>
      response.writeHead(200, { "content-type": "application/pdf" }).end(pdf),
    );
    const collection = await open(folderOf({ "a.pdf": pdf }), { sources: [".", url] });
    const failed = ["a.pdf", `${url}/`].map((source) => ({
      source,
      reason: expect.stringContaining("page 2"),
    }));
    for (const _ of ["first", "again"])
      expect(await collection.ingest()).toMatchObject({ added: [], unchanged: [], failed });
    expect(await sourcesFor(collection, "walruses", 4)).toHaveLength(2);
  });

  test("sees no change in other line endings or a BOM, and sees one in a new chunk size", async () => {
    const text = `# Title\n\n${"Some words. ".repeat(20)}`;
    const dir = folderOf({ "a.md": text });
    await (await open(dir, {})).ingest();
    put(dir, { "a.md": `\ufeff${text.replaceAll("\n", "\r\n")}` });
    expect((await (await open(dir, {})).ingest()).unchanged).toEqual(["a.md"]);
    expect((await (await open(dir, { chunk_chars: 100 })).ingest()).updated).toEqual(["a.md"]);
  });

  test("keeps a page while its server fails, and drops it when it is gone", async () => {
    let status = 200;
    const { url } = await serve((...both) => sending("text/html", "<p>Otters float.", status)(...both));
    const collection = await open(folderOf(), { sources: [`${url}/otters`] });
    await collection.ingest();
    status = 503;
    expect((await collection.ingest()).failed).toMatchObject([{ reason: expect.stringContaining("503") }]);
    expect(await sourcesFor(collection, "otter")).toEqual([`${url}/otters`]);
    status = 404;
    expect((await collection.ingest()).removed).toEqual([`${url}/otters`]);
  });

  test("follows a redirect within the host that was named", async () => {
    const end = await serve(sending("text/plain", "Otters float."));
    const { url } = await serve(redirecting(end.url));
    expect((await (await open(folderOf(), { sources: [url] })).ingest()).added).toEqual([`${url}/`]);
  });

  test("prunes only when asked, and not after a mistake", async () => {
    const dir = folderOf({ a: "one", b: "two" });
    const collection = await open(dir, {});
    await collection.ingest();
    expect((await collection.ingest({ sources: ["a"] })).removed).toEqual([]);
    expect(await collection.ingest({ sources: ["typo"], prune: true })).toMatchObject({
      removed: [],
      failed: [{}],
    });
    expect((await collection.ingest({ sources: ["a"], prune: true })).removed).toEqual(["b"]);
    rmSync(join(dir, "a"));
    expect((await collection.ingest({ sources: ["a"] })).removed).toEqual(["a"]);
  });

  test("prunes whatever becomes of a file, unless its name may be mistyped", async () => {
    const dir = folderOf({ "docs/a": "one", "docs/b": "two", other: "three" });
    const collection = await open(dir, {});
    await collection.ingest();
    put(dir, { "docs/bad.pdf": "%PDF-" });
    rmSync(join(dir, "docs/b"));
    expect((await collection.ingest({ sources: ["docs", "typo"], prune: true })).removed).toEqual(["docs/b"]);
    expect((await collection.ingest({ sources: ["docs", "docs/bad.pdf"], prune: true })).removed).toEqual([
      "other",
    ]);
  });

  test("names a source that the index refuses, and stores the others", async () => {
    const dir = folderOf({ a: "one", b: "two" });
    const real = sqliteBackend(join(folderOf(), "index.db"));
    const replace = async (source, ...rest) =>
      source === "a" ? Promise.reject(new Error("Too long.")) : real.replace(source, ...rest);
    const collection = await openCollection({ sources: ["."] }, { dir, backend: { ...real, replace } });
    const report = await collection.ingest().finally(collection.close);
    expect(report).toMatchObject({
      added: ["b"],
      failed: [{ source: "a", reason: '"a" cannot be stored. Too long.' }],
    });
  });

  test("that was cut off goes on where it stopped", async () => {
    const dir = folderOf(
      Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`${at}.txt`, `Text ${at}`])),
    );
    const model = Object.assign(new WordModel(), { mostRequests: 1 });
    const collection = await open(dir, {}, model);
    await expect(collection.ingest()).rejects.toThrow("down");
    model.mostRequests = Infinity;
    expect(await collection.ingest()).toMatchObject({ unchanged: { length: 32 }, embedded: 8 });
    expect(existsSync(join(dir, ".graph/index/.gitignore"))).toBe(true);
  });
});

describe("chunks", () => {
  test("follow headings, but not those in code", () => {
    const text = "Intro\n# A\n## B\nOne\n```sh\n# comment\n```\n### C\nTwo\n## D\nThree";
    expect(chunk(text, true, 100, 0)).toEqual([
      { heading: "", text: "Intro" },
      { heading: "A > B", text: "# A\n## B\nOne\n```sh\n# comment\n```" },
      { heading: "A > B > C", text: "### C\nTwo" },
      { heading: "A > D", text: "## D\nThree" },
    ]);
  });

  test("end at a sentence, and overlap by a whole one", () => {
    const sentences = Array.from({ length: 7 }, (_, at) => `This is sentence ${at}.`);
    expect(chunk(sentences.join(" "), false, 100, 30).map(({ text }) => text)).toEqual([
      sentences.slice(0, 5).join(" "),
      sentences.slice(4).join(" "),
    ]);
  });

  test("fit their size, split no character and lose nothing", () => {
    const piece = fc.constantFrom(
      "word",
      " ",
      "\n",
      "\n\n",
      ". ",
      "😀".repeat(40),
      "字。",
      "\n# H\n",
      " ".repeat(150),
    );
    const texts = fc.array(piece, { maxLength: 200, size: "max" }).map((pieces) => pieces.join(""));
    const ink = (text: string): string => text.replace(/\s/g, "");
    const property = fc.property(texts, fc.integer({ min: 0, max: 50 }), (text, overlap) => {
      const parts = chunk(text, true, 100, overlap).map((part) => part.text);
      expect(parts.filter((part) => part === "" || part.length > 100 || /\p{Cs}/u.test(part))).toEqual([]);
      expect(
        ink(
          chunk(text, true, 100, 0)
            .map((part) => part.text)
            .join(""),
        ),
      ).toBe(ink(text));
    });
    fc.assert(property, { seed: 1 });
  });
});

test("Qdrant's key does not follow a redirect", async () => {
  const keys: unknown[] = [];
  const elsewhere = await serve((request, response) => {
    keys.push(request.headers["api-key"]);
    response.end("{}");
  });
  const { url } = await serve((_, response) => response.writeHead(307, { location: elsewhere.url }).end());
  const collection = await open(folderOf(), { index: url, api_key: "a-key" }, new WordModel());
  await expect(collection.search({ query: "x" })).rejects.toThrow("redirect");
  expect(keys).toEqual([]);
});
