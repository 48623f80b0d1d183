import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../lib/workspaces.js";
import { blocksOf, brokenLinks, pages } from "./pages.ts";
import { writeFiles } from "./processes.ts";

test.each(pages)("the links in %s resolve", (page) => {
  expect(brokenLinks(join(root, page))).toEqual([]);
});

test("the index lists every page", () => {
  const index = readFileSync(join(root, "docs", "README.md"), "utf8");
  const listed = ["README.md", ...(index.match(/(?<=\]\()[\w/-]+\.md/g) ?? [])].map((path) => `docs/${path}`);
  expect(pages.filter((page) => page.startsWith("docs/") && !listed.includes(page))).toEqual([]);
});

test.each(pages.filter((page) => page.startsWith("docs/guides/")))(
  "%s starts with an example that is run",
  (page) => {
    const [first] = blocksOf(join(root, page));
    expect(first?.flags.includes("fragment")).toBe(false);
  },
);

test("a link to a file or a heading that is not there is found", () => {
  const folder = mkdtempSync(join(tmpdir(), "graph-links-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFiles(folder, { "page.md": "# The `top`\n[a](#the-top) [b](page.md#end) [c](gone.md) `[d](code)`" });
  expect(brokenLinks(join(folder, "page.md"))).toEqual(["page.md#end", "gone.md"]);
});
