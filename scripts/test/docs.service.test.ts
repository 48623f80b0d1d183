import { cpSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { assemble } from "../lib/toolkit.js";
import { root } from "../lib/workspaces.js";
import { followPage, pages } from "./pages.ts";
import { writeFiles } from "./processes.ts";

// Node looks upwards: from a page's folder it finds the root package, and above that the workspaces.
const temporary = mkdtempSync(join(tmpdir(), "graph-docs-"));
const project = join(temporary, "project");
const newFolder = (): string => mkdtempSync(join(project, "page-"));

beforeAll(() => {
  const toolkit = join(project, "node_modules", "@graph", "toolkit");
  symlinkSync(join(root, "node_modules"), join(temporary, "node_modules"), "junction");
  assemble(join(toolkit, "dist"));
  cpSync(join(root, "package.json"), join(toolkit, "package.json"));
  writeFiles(project, { "package.json": '{ "type": "module" }' });
});
afterAll(() => rmSync(temporary, { recursive: true, force: true }));

// The spec package tests the page of diagnostics, half of whose examples are wrong on purpose.
test.each(pages.filter((page) => page !== "docs/reference/diagnostics.md"))(
  "the examples in %s work",
  (page) => followPage(join(root, page), newFolder()),
  180_000,
);

describe("a page", () => {
  const block = (info: string, text: string): string => `\`\`\`${info}\n${text}\n\`\`\`\n`;
  const follow = (...blocks: string[]): Promise<void> => {
    const folder = newFolder();
    writeFiles(folder, { "page.md": blocks.join("\n") });
    return followPage(join(folder, "page.md"), folder);
  };
  const WRONG = "# A comment\ngraph: 1\nnodes: { a: { type: outptu } }";

  test("passes if its blocks do what it says", async () => {
    const following = follow(
      block('yaml title="a b/x.graph.yaml"', "graph: 1\nnodes: { a: { type: human, next: { ok: [] } } }"),
      block("sh", 'false\ngraph run "a b/x.graph.yaml" \\\n  -i hi  # exit 3'),
      block(
        "ts",
        'import { load } from "@graph/toolkit";\nimport "@graph/spec";\nawait load("a b/x.graph.yaml");',
      ),
      block("ts fragment", "missing();"),
      block("yaml invalid", WRONG),
    );
    await expect(following).resolves.toBeUndefined();
  });

  test.each([
    ["yaml", WRONG, "not a type of node"],
    ["ts", "missing();", "missing is not defined"],
    ["sh", "graph validate absent.graph.yaml", "absent.graph.yaml"],
    ["sh", "graph examples # exit 3", "expected +0 to be 3"],
  ])("fails on a wrong %s block", async (info, text, words) => {
    await expect(follow(block(info, text))).rejects.toThrow(words);
  });
});
