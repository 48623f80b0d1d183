import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { formatDiagnostic } from "@graph/spec";
import { expect, test } from "vitest";
import { checkWith, problemsOf } from "./checking.ts";

const page = readFileSync(join(import.meta.dirname, "../../../docs/reference/diagnostics.md"), "utf8");
const FILES = { "throws.graph.ts": "throw new Error();" };
const sections = page.split(/^## /m).flatMap((section) => {
  const code = /^`(.+)`\n/.exec(section)?.[1];
  const example = (label: string): string =>
    section.split(`${label}:\n\n\`\`\`yaml\n`)[1]?.split("```")[0] ?? "";
  return code ? [{ code, wrong: example("Wrong"), right: example("Right") }] : [];
});

test.each(sections)(
  "$code: the wrong example gives it, and the right one nothing",
  async ({ code, wrong, right }) => {
    const { diagnostics } = await checkWith(wrong, FILES);
    expect(diagnostics.map((diagnostic) => diagnostic.code)).toEqual([code]);
    expect(await problemsOf(right)).toEqual([]);
  },
);

test("the messages read as reviewed", async () => {
  const results = await Promise.all(sections.map(({ wrong }) => checkWith(wrong, FILES)));
  const messages = results.flatMap(({ diagnostics }) => diagnostics.map(formatDiagnostic));
  await expect(`${messages.join("\n\n")}\n`).toMatchFileSnapshot("snapshots/diagnostics.txt");
});

test("the page has every code that the source reports", () => {
  const folder = join(import.meta.dirname, "../src");
  const codes = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => [
      ...readFileSync(join(folder, file), "utf8").matchAll(
        /(?:(?:\.error|\.warning|report|\])\(|code:)\s*"([a-z]+(?:-[a-z]+)+)"/g,
      ),
    ])
    .map(([, code]) => code);
  expect(sections.map(({ code }) => code).sort()).toEqual([...new Set(codes)].sort());
});
