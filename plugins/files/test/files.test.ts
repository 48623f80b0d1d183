import { execFileSync } from "node:child_process";
import {
  chmodSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { run } from "@graph/runtime";
import { toolCases } from "@graph/runtime/testing";
import { describe, expect, test } from "vitest";
import plugin, { type Files, type FilesConfig, openFiles } from "../src/index.ts";
import { type Contents, folderOf, pdfOf } from "./support.ts";

const filesOf = (contents: Contents, config: Partial<FilesConfig> = {}): Files =>
  openFiles({ root: folderOf(contents), ...config });

test.each(toolCases)("conformance: $name", (each) =>
  each.run(plugin, {
    dir: folderOf({ "a.txt": "hello" }),
    config: { root: ".", write: true },
    calls: [
      { tool: "write", args: { path: "b.txt", content: "x" }, result: { path: "b.txt", bytes: 1 } },
      { tool: "read", args: { path: "a.txt" }, result: { text: "hello" } },
      { tool: "list" },
      { tool: "search", args: { query: "hell" } },
    ],
    failing: [{ tool: "read", args: { path: "absent" } }],
  }),
);

test("a graph names it, and its root starts from the graph's folder", async () => {
  const graph = {
    graph: 1,
    input: {},
    tools: { notes: { plugin: "@graph/plugin-files", config: { root: "notes" } } },
    nodes: { read: { type: "tool", tool: "notes.read", with: { path: "a.md" } } },
  };
  const folder = folderOf({ "g.graph.json": JSON.stringify(graph), "notes/a.md": "hi" });
  expect((await run(join(folder, "g.graph.json"), {})).output).toEqual({ text: "hi" });
});

test.each([
  [{}, '"root" is missing'],
  [{ root: ".", wirte: true }, 'Did you mean "write"'],
  [{ root: "absent" }, "is not a folder"],
])("the config %j is refused", (config, words) => {
  expect(() => plugin(config as FilesConfig, { dir: folderOf() })).toThrow(words);
});

test.each([".env", "app/.env.local", ".git/config", ".graph/runs.db", "link"])(
  "%s is neither read, searched nor written",
  async (path) => {
    const names = [".env", "app/.env.local", ".git/config", ".graph/runs.db", ".env.example", ".gitignore"];
    const root = folderOf(Object.fromEntries(names.map((name) => [name, "KEY=1"])));
    symlinkSync(".env", join(root, "link"));
    const files = openFiles({ root, write: true, hidden: true });
    const refusal = { code: "private-file" };
    await expect(files.read({ path })).rejects.toMatchObject(refusal);
    await expect(files.search({ path, query: "KEY" })).rejects.toMatchObject(refusal);
    await expect(files.write({ path, content: "" })).rejects.toMatchObject(refusal);
    expect(await files.read({ path: ".env.example" })).toEqual({ text: "KEY=1" });
    expect(await files.read({ path: ".gitignore" })).toEqual({ text: "KEY=1" });
  },
);

test.each([".npmrc", "home/.ssh/id", "link"])("by default the hidden %s is not opened", async (path) => {
  const root = folderOf({ ".npmrc": "KEY=1", "home/.ssh/id": "KEY=1" });
  symlinkSync(".npmrc", join(root, "link"));
  const files = openFiles({ root, write: true });
  for (const use of [files.read, files.search, files.write])
    await expect(use({ path, query: "KEY", content: "" })).rejects.toThrow('"hidden: true"');
  expect(await openFiles({ root: join(root, "home/.ssh") }).read({ path: "id" })).toEqual({ text: "KEY=1" });
});

describe("read", () => {
  const TEXT = "Grüße\n世界\n";
  test.each([
    ["CRLF", Buffer.from(TEXT.replaceAll("\n", "\r\n"))],
    ["a BOM", Buffer.from(`\ufeff${TEXT}`)],
    ["UTF-16LE", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
  ])("gives the same text for %s", async (_, bytes) => {
    expect(await filesOf({ "my файл.txt": bytes }).read({ path: "my файл.txt" })).toEqual({ text: TEXT });
  });

  test("gives the pages of a PDF", async () => {
    expect(await filesOf({ a: pdfOf("One", "Two") }).read({ path: "a" })).toEqual({ text: "One\n\nTwo" });
  });

  test("gives a long file in parts that add up, and splits no character", async () => {
    const whole = `${"line\n".repeat(30)}x${"😀".repeat(200)}`;
    const files = filesOf({ a: whole }, { max_chars: 100 });
    const parts: string[] = [];
    for (let offset: number | undefined = 0; offset !== undefined; ) {
      const part = await files.read({ path: "a", offset });
      parts.push(part.text);
      offset = part.next_offset;
    }
    expect(parts.join("")).toBe(whole);
    expect(parts.filter((part) => part.length > 100 || /\p{Cs}/u.test(part))).toEqual([]);
  });

  test("says why it cannot, without the absolute path", async () => {
    const root = folderOf({
      picture: Uint8Array.of(137, 0, 1),
      latin: Buffer.from("café", "latin1"),
      scan: pdfOf(""),
      torn: "%PDF-1.4 nothing",
      huge: "",
      "folder/a": "",
    });
    truncateSync(join(root, "huge"), 33 * 2 ** 20);
    execFileSync("mkfifo", [join(root, "pipe")]);
    const reasons = {
      picture: "not UTF-8 text or a PDF",
      latin: "not UTF-8",
      scan: "OCR",
      torn: "cannot be read",
      huge: "32 MB",
      folder: "is a folder",
      pipe: "not a regular file",
      absent: "does not exist",
      "latin/below": "needs a folder",
    };
    for (const [path, words] of Object.entries(reasons)) {
      const message = await openFiles({ root })
        .read({ path })
        .catch((error) => error.message);
      expect(message).toContain(words);
      expect(message).not.toContain(root);
    }
  });
});

describe("the root", () => {
  function setUp(): { folder: string; files: Files } {
    const folder = folderOf({ "root/in/a.txt": "inside", "root/..b": "dots", "root-2/secret.txt": "secret" });
    const links = {
      out: "../root-2",
      file: "../root-2/secret.txt",
      dangling: "../root-2/new.txt",
      near: "in",
      loop: "loop",
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, "root", name));
    return { folder, files: openFiles({ root: "root", write: true }, folder) };
  }

  test.each([
    "../root-2/secret.txt",
    "in/../../root-2",
    "ABSOLUTE",
    "out",
    "out/secret.txt",
    "out/new/deep.txt",
    "file",
    "dangling",
    "dangling/below",
    "loop",
  ])("is not left by %s", async (given) => {
    const { folder, files } = setUp();
    const path = given.replace("ABSOLUTE", join(folder, "root-2/secret.txt"));
    const calls = [
      files.read({ path }),
      files.list({ path }),
      files.search({ query: "secret", path }),
      files.write({ path, content: "changed" }),
    ];
    for (const code of await Promise.all(calls.map((call) => call.catch((error) => error.code))))
      expect(["outside-root", "broken-link"]).toContain(code);
    expect(readdirSync(join(folder, "root-2"))).toEqual(["secret.txt"]);
    expect(readFileSync(join(folder, "root-2/secret.txt"), "utf8")).toBe("secret");
  });

  test("is not left by a walk, or by a write to a hard link", async () => {
    const { folder, files } = setUp();
    expect((await files.search({ query: "secret" })).matches).toEqual([]);
    expect(JSON.stringify(await files.list({ recursive: true }))).not.toContain("secret");
    linkSync(join(folder, "root-2/secret.txt"), join(folder, "root/hard"));
    await expect(files.write({ path: "hard", content: "!", append: true })).rejects.toThrow("hard links");
    expect(readFileSync(join(folder, "root-2/secret.txt"), "utf8")).toBe("secret");
  });

  test("holds whatever stays inside it, and may itself be a link", async () => {
    const { folder } = setUp();
    symlinkSync("root", join(folder, "alias"));
    const files = openFiles({ root: "alias", hidden: true }, folder);
    for (const path of [
      "near/a.txt",
      "in/../in/a.txt",
      join(folder, "alias/in/a.txt"),
      join(folder, "root/in/a.txt"),
    ])
      expect(await files.read({ path })).toEqual({ text: "inside" });
    expect(await files.read({ path: "..b" })).toEqual({ text: "dots" });
  });
});

describe("list and search", () => {
  const TREE = {
    "b.txt": "one\r\nTwo (2)\r\n",
    "a/c.pdf": pdfOf("two pages"),
    "a/d.png": Uint8Array.of(0),
    ".env": "two",
    "node_modules/x": "two",
  };

  test("list gives one level, or all but what is hidden", async () => {
    const files = filesOf(TREE);
    const paths = async (args: object) => (await files.list(args)).entries.map(({ path }) => path);
    expect(await paths({})).toEqual([".env", "a", "b.txt", "node_modules"]);
    expect(await paths({ recursive: true })).toEqual(["a", "a/c.pdf", "a/d.png", "b.txt"]);
    expect((await files.list({ path: "a" })).entries[1]).toEqual({ path: "a/d.png", type: "file", bytes: 1 });
  });

  test("search takes text as text, and a pattern only if told", async () => {
    const files = filesOf(TREE);
    expect((await files.search({ query: "two" })).matches).toEqual([
      { path: "a/c.pdf", line: 1, text: "two pages" },
      { path: "b.txt", line: 2, text: "Two (2)" },
    ]);
    expect((await files.search({ query: "(2", path: "b.txt" })).matches).toHaveLength(1);
    expect((await files.search({ query: "^o.e$", regex: true })).matches).toMatchObject([{ line: 1 }]);
    await expect(files.search({ query: "(2", regex: true })).rejects.toThrow("RE2");
  });

  test("both name what they leave out", async () => {
    const root = folderOf({
      ...TREE,
      "a/e.csv": Buffer.from("two,café", "latin1"),
      "a/scan.pdf": pdfOf(""),
      huge: "",
    });
    truncateSync(join(root, "huge"), 33 * 2 ** 20);
    symlinkSync("b.txt", join(root, "link"));
    const files = openFiles({ root });
    const reasons = ({ skipped }) => Object.fromEntries(skipped.map(({ path, reason }) => [path, reason]));
    const leftOut = { ".env": "It is hidden.", node_modules: expect.stringContaining("packages") };
    expect(reasons(await files.list({ recursive: true }))).toEqual(leftOut);
    expect(reasons(await files.search({ query: "two" }))).toEqual({
      ...leftOut,
      "a/d.png": "It is not text.",
      "a/e.csv": expect.stringContaining("save it as UTF-8"),
      "a/scan.pdf": expect.stringContaining("OCR"),
      huge: expect.stringContaining("32 MB"),
      link: expect.stringContaining("link"),
    });
  });

  test("many pictures do not crowd out a text file that was not searched", async () => {
    const [picture, latin] = [Uint8Array.of(0), Buffer.from("é", "latin1")];
    const files = filesOf({ a: picture, b: picture, c: picture, d: latin }, { max_results: 1 });
    expect(await files.search({ query: "x" })).toMatchObject({
      skipped: [{ path: "a" }, { path: "d" }],
      more_skipped: 2,
    });
  });

  test("a name that is not UTF-8 does not stop the others", async () => {
    const root = folderOf({ a: "two" });
    writeFileSync(Buffer.from(join(root, "café"), "latin1"), "two");
    mkdirSync(Buffer.from(join(root, "thé"), "latin1"));
    const files = openFiles({ root });
    expect((await files.list({})).entries).toHaveLength(3);
    expect(await files.search({ query: "two" })).toMatchObject({
      matches: [{ path: "a" }],
      skipped: [{ path: "caf\ufffd" }, { path: "th\ufffd" }],
    });
  });

  test("both say when there was more, and a long line is shown around its match", async () => {
    const files = filesOf({ a: `${"x".repeat(5000)}needle\nneedle`, b: "" }, { max_results: 1 });
    expect(await files.list({})).toMatchObject({ entries: [{ path: "a" }], truncated: true });
    expect(await files.search({ query: "needle" })).toEqual({
      matches: [{ path: "a", line: 1, text: `${"x".repeat(100)}needle` }],
      truncated: true,
    });
  });
});

describe("write", () => {
  test("is off by default", async () => {
    const root = folderOf();
    expect(plugin({ root }).tools.map(({ name }) => name)).toEqual(["read", "list", "search"]);
    await expect(openFiles({ root }).write({ path: "a", content: "" })).rejects.toMatchObject({
      code: "read-only",
    });
  });

  test("makes folders, keeps a file's mode, and loses none of many appends", async () => {
    const root = folderOf({ "run.sh": "old" });
    chmodSync(join(root, "run.sh"), 0o775);
    const files = openFiles({ root, write: true });
    await files.write({ path: "run.sh", content: "new" });
    await Promise.all(
      [..."abcdef"].map((content) => files.write({ path: "x/y/log", content, append: true })),
    );
    expect(await files.read({ path: "run.sh" })).toEqual({ text: "new" });
    expect(statSync(join(root, "run.sh")).mode & 0o777).toBe(0o775);
    expect(await files.read({ path: "x/y/log" })).toEqual({ text: "abcdef" });
    expect(readdirSync(join(root, "x/y"))).toEqual(["log"]);
    await expect(files.write({ path: ".", content: "" })).rejects.toThrow("is not a file");
  });
});
