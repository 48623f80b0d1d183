import {
  chownSync,
  closeSync,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createRuntime } from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import plugin, { openFiles } from "../src/index.ts";
import { folderOf, pdfOf } from "./support.ts";

function setUp(contents = {}) {
  const root = folderOf(contents);
  const open = () => openFiles({ root, write: true });
  const bytes = (name = "a") => readFileSync(join(root, name));
  return { root, open, files: open(), bytes, text: (name = "a") => String(bytes(name)) };
}

const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

describe.each(Object.keys(ENCODINGS))("a file in %s", (encoding) => {
  test.each(["\n", "\r\n", "\r"])("keeps that, and its %j, through every kind of write", async (ending) => {
    const saved = (text) => ENCODINGS[encoding](text.replaceAll("\n", ending));
    const { files, bytes } = setUp({ a: saved("Grüße\n世界\n") });
    await files.write({ path: "a", content: "😀\n", append: true });
    expect(bytes()).toEqual(saved("Grüße\n世界\n😀\n"));
    await files.write({ path: "a", replace: "世界\n😀", content: "one\ntwo\nthree" });
    expect(bytes()).toEqual(saved("Grüße\none\ntwo\nthree\n"));
    await files.write({ path: "a", content: (await files.read({ path: "a" })).text.slice(6) });
    expect(bytes()).toEqual(saved("one\ntwo\nthree\n"));
  });
});

test("where line endings are mixed, each line that stays keeps its own", async () => {
  const { files, text } = setUp({ a: "a\r\n\nb\r\nc\nd\r\n\r\ne\rf" });
  await files.write({ path: "a", content: (await files.read({ path: "a" })).text });
  expect(text()).toBe("a\r\n\nb\r\nc\nd\r\n\r\ne\rf");
  await files.write({ path: "a", content: "new\na\n\nc\nd\n\ne\nF" });
  expect(text()).toMatch(/^new\r\na\r\n\nc\nd\r\n\r\ne\rF$/);
});

test("a log whose progress bar uses CR still gets line feeds, and a mark is not doubled", async () => {
  const { files, text } = setUp({ a: "\ufeff1%\r2%\r3%\n" });
  await files.write({ path: "a", content: "\ufeffdone\n", append: true });
  expect(text()).toBe("\ufeff1%\r2%\r3%\ndone\n");
});

test("a file in another encoding takes ASCII, and nothing that would garble it", async () => {
  const old = Buffer.from(`${"x".repeat(70_000)}\r\ncafé\r\n`, "latin1");
  const { files, bytes } = setUp({ a: old });
  for (const how of [{}, { append: true }, { replace: "caf" }])
    await expect(files.write({ path: "a", content: "thé\n", ...how })).rejects.toThrow("not in UTF-8");
  await files.write({ path: "a", content: "tea\n", append: true });
  expect(bytes().equals(Buffer.concat([old, Buffer.from("tea\r\n")]))).toBe(true);
});

test.each([
  ["a PDF", pdfOf("One")],
  ["a picture", Buffer.of(137, 80, 0, 1)],
  ["UTF-16 without a mark", Buffer.from("one\n", "utf16le")],
  ["UTF-32", Buffer.of(255, 254, 0, 0, 97, 0, 0, 0)],
])("%s is not written to", async (_, old) => {
  const { files, bytes } = setUp({ a: old });
  for (const append of [true, false])
    await expect(files.write({ path: "a", content: "x", append })).rejects.toThrow("not a text file");
  expect(bytes()).toEqual(old);
});

test("a PDF with bytes before its header is read as one, and not written to, and an empty one is an error", async () => {
  const late = Buffer.concat([Buffer.from("Notice: no such index\n"), pdfOf("Otters")]);
  const { files } = setUp({ "a.PDF": late, "notes.txt": "It starts with %PDF-1.4", "empty.pdf": "" });
  expect((await files.read({ path: "a.PDF" })).text).toBe("Otters");
  await expect(files.write({ path: "a.PDF", content: "x", append: true })).rejects.toThrow("not a text file");
  expect((await files.read({ path: "notes.txt" })).text).toBe("It starts with %PDF-1.4");
  await expect(files.read({ path: "empty.pdf" })).rejects.toThrow("is empty");
});

test("it stays the same file, with its owner, the links to it and another program's handle", async () => {
  const { root, files, text } = setUp({ a: "" });
  const path = join(root, "a");
  if (process.getuid() === 0) chownSync(path, 1234, 1234);
  symlinkSync("a", join(root, "link"));
  const { ino, uid, gid, mode } = statSync(path);
  const handle = openSync(path, "a");
  onTestFinished(() => closeSync(handle));
  for (const how of [{ content: "1" }, { content: "2", append: true }, { content: "3", replace: "2" }]) {
    await files.write({ path: "link", ...how });
    writeSync(handle, "-");
  }
  expect(text()).toBe("1-3--");
  expect(statSync(path)).toMatchObject({ ino, uid, gid, mode });
  expect(readlinkSync(join(root, "link"))).toBe("a");
  expect(readdirSync(root)).toEqual(["a", "link"]);
});

test("a file with a hard link is refused", async () => {
  const { root, files, text } = setUp({ a: "old" });
  linkSync(join(root, "a"), join(root, "b"));
  await expect(files.write({ path: "a", content: "new" })).rejects.toMatchObject({ code: "hard-link" });
  expect([text("a"), text("b")]).toEqual(["old", "old"]);
});

test.each([
  [{ replace: "absent" }, "does not have"],
  [{ replace: "oo" }, "more than once"],
  [{ replace: "" }, "must have some text"],
  [{ replace: "f", append: true }, "cannot go with"],
  [{ replace: "f", path: "b/c" }, "does not exist"],
])("the edit %j is refused, and changes nothing", async (args, words) => {
  const { root, files, text } = setUp({ a: "fooo" });
  await expect(files.write({ path: "a", content: "x", ...args })).rejects.toThrow(words);
  expect([text(), readdirSync(root)]).toEqual(["fooo", ["a"]]);
});

test("edits and appends at once all stay", async () => {
  const names = [..."abcdefgh"];
  const { open, text } = setUp({ a: names.map((name) => `[${name}]`).join("") });
  await Promise.all(
    names.flatMap((name) => [
      open().write({ path: "a", replace: `[${name}]`, content: `$&${name}` }),
      open().write({ path: "a", content: "!", append: true }),
    ]),
  );
  expect(text()).toBe(`${names.map((name) => `$&${name}`).join("")}!!!!!!!!`);
});

test.each([{ a: "1" }, {}])("of two that read %j and write, the later must read again", async (contents) => {
  const { open, text } = setUp(contents);
  const [first, second] = [open(), open()];
  for (const files of [first, second]) await files.read({ path: "a" }).catch(() => {});
  await first.write({ path: "a", content: "2" });
  await expect(second.write({ path: "a", content: "2" })).rejects.toMatchObject({ code: "file-changed" });
  await second.read({ path: "a" });
  for (const how of [{}, { append: true }, { replace: "33" }, {}])
    await second.write({ path: "a", content: "3", ...how });
  await open().write({ path: "a", content: "never read" });
  expect(text()).toBe("never read");
});

describe("in a run", () => {
  const write = (args, rest = {}) => ({ type: "tool", tool: "write", with: { path: "a", ...args }, ...rest });
  const read = (next) => ({ type: "tool", tool: "read", with: { path: "a" }, next });

  function runIn(contents, handlers = {}) {
    const { root, text } = setUp(contents);
    const cwd = folderOf();
    vi.spyOn(process, "cwd").mockReturnValue(cwd);
    const runtime = createRuntime({ tools: plugin({ root, write: true }).tools, handlers });
    onTestFinished(() => {
      vi.restoreAllMocks();
      return runtime.close();
    });
    const run = (nodes, approve = false) =>
      runtime.run({ graph: 1, input: {}, tools: { read: {}, write: { approve } }, nodes }, {});
    return { root, cwd, text, runtime, run };
  }

  const failingOnce = (...calls) => {
    let attempts = 0;
    return async (_, { tool }) => {
      for (const args of calls) await tool("write", { path: "a", ...args });
      if (++attempts % 2 === 1) throw new Error("Once more.");
    };
  };
  const RETRIED = { work: { type: "code", retry: { count: 1, delay: 0 } } };
  const line = { content: "x\n", append: true };

  test.each([
    ["appends", [line, line], "[]\nx\nx\n"],
    ["an edit", [{ replace: "[]", content: "[]!" }], "[]!\n"],
    ["a rewrite and an append", [{ content: "new\n" }, line], "new\nx\n"],
  ])("a retry leaves %s as one attempt does", async (_, calls, expected) => {
    const { run, text } = runIn({ a: "[]\n" }, { work: failingOnce(...calls) });
    expect((await run(RETRIED)).status).toBe("ok");
    expect(text()).toBe(expected);
  });

  test("equal lines of many runs all stay, also where no notes can be kept on disk", async () => {
    const { run, text, cwd } = runIn({}, { work: failingOnce(line) });
    await Promise.all(Array.from({ length: 10 }, () => run({ add: write(line) })));
    expect(text()).toBe("x\n".repeat(10));
    vi.mocked(process.cwd).mockReturnValue(folderOf({ ".graph": "a file" }));
    await run(RETRIED);
    expect(text()).toBe("x\n".repeat(11));
    expect(statSync(join(cwd, ".graph/files-1")).mode & 0o777).toBe(0o700);
  });

  test("a write that waited for approval does not undo what a person did meanwhile", async () => {
    const { root, run, runtime, text } = runIn({ a: "old" });
    const { id } = await run(
      { read: read("save"), save: write({ content: "{{ results.read.text }}!" }) },
      true,
    );
    writeFileSync(join(root, "a"), "new");
    expect((await runtime.resume(id, { answer: "approve" })).error.code).toBe("file-changed");
    expect(text()).toBe("new");
  });

  test("of two branches that each read and write, the later fails and undoes nothing", async () => {
    let arrived = 0;
    const work = async (_, { tool }) => {
      const { text } = await tool("read", { path: "a" });
      arrived++;
      await vi.waitFor(() => expect(arrived).toBe(2));
      return tool("write", { path: "a", content: `${text}!` }).then(
        () => "written",
        ({ code }) => code,
      );
    };
    const { run, text } = runIn({ a: "old" }, { one: work, two: work });
    const { results } = await run({
      fork: { type: "transform", value: 1, next: ["one", "two"] },
      one: { type: "code" },
      two: { type: "code" },
    });
    expect([[results.one, results.two].sort(), text()]).toEqual([["file-changed", "written"], "old!"]);
  });

  test("a run that is given the id of an earlier one still appends its line", async () => {
    const { root, text } = runIn({});
    const graph = { graph: 1, input: {}, tools: { write: {} }, nodes: { add: write(line) } };
    for (const _ of [1, 2]) {
      const runtime = createRuntime({ tools: plugin({ root, write: true }).tools });
      await runtime.run(graph, {}, { id: "daily" });
      await runtime.close();
      await sleep(2);
    }
    expect(text()).toBe("x\nx\n");
  });

  test("a node that reads a file twice, or in two attempts, may write it twice, and so may the next", async () => {
    let attempts = 0;
    const work = async (_, { tool }) => {
      for (const _ of [1, 2]) await tool("read", { path: "a" });
      if (++attempts === 1) throw new Error("Once more.");
      for (const content of ["1", "2"]) await tool("write", { path: "a", content });
    };
    const { run, text } = runIn({ a: "old" }, { work });
    await run({ work: { ...RETRIED.work, next: "last" }, last: write({ content: "3" }) });
    expect(text()).toBe("3");
  });

  test("a fresh read in one branch does not let another write over a change that it has not seen", async () => {
    const done = [];
    const step = (name, after, work) => async (_, context) => {
      await vi.waitFor(() => expect(done).toHaveLength(after), { interval: 5 });
      return work(context).finally(() => done.push(name));
    };
    const fast = step("fast", 1, async ({ tool }) => {
      await tool("write", { path: "a", content: "fast" });
      await tool("read", { path: "a" });
    });
    const slow = async (_, context) => {
      await step("read", 0, ({ tool }) => tool("read", { path: "a" }))(_, context);
      await step("write", 2, ({ tool }) => tool("write", { path: "a", content: "slow" }))(_, context);
    };
    const { run, text } = runIn({ a: "old" }, { fast, slow });
    const fork = { type: "transform", value: 1, next: ["fast", "slow"] };
    const { error } = await run({ fork, fast: { type: "code" }, slow: { type: "code" } });
    expect([error?.code, text()]).toEqual(["file-changed", "fast"]);
  });

  test("items of a map that read and write in a child file lose no edit in silence", async () => {
    const nodes = { read: read("save"), save: write({ content: "{{ results.read.text }}x" }) };
    const child = JSON.stringify({ graph: 1, input: {}, tools: { read: {}, write: {} }, nodes });
    const each = { type: "graph", file: join(folderOf({ "child.json": child }), "child.json"), with: {} };
    const { run, text } = runIn({ a: "." });
    const { results } = await run({
      all: { type: "map", over: "{{ range(30) }}", max_parallel: 4, settle: true, each },
    });
    expect(text()).toMatch(/^\.x+$/);
    expect(results.all.filter(({ ok }) => ok)).toHaveLength(text().length - 1);
  });

  test("notes go after thirty days, by the time that a write returns", async () => {
    const { run, cwd } = runIn({});
    const [old, recent] = ["0", "1"].map((digit) => join(cwd, ".graph/files-1", digit.repeat(32)));
    mkdirSync(join(cwd, ".graph/files-1"), { recursive: true });
    const marker = join(cwd, ".graph/files-1/.gitignore");
    for (const file of [old, recent, marker]) writeFileSync(file, "0");
    for (const file of [old, marker]) utimesSync(file, 1, 1);
    await run({ add: write(line) });
    expect([old, recent].map(existsSync)).toEqual([false, true]);
  });
});
