import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve, sep } from "node:path";
import { check, formatDiagnostic } from "@graph/spec";
import { marked, type Token, type Tokens } from "marked";
import { expect } from "vitest";
import { root, workspaces } from "../lib/workspaces.js";
import { run, writeFiles } from "./processes.ts";

export const pages = [
  "README.md",
  ...readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file.replaceAll(sep, "/")}`),
  ...workspaces().map(({ folder }) => `${folder}/README.md`),
];

function tokensOf<T extends Token>(page: string, ...types: T["type"][]): T[] {
  const found: T[] = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token as T);
  });
  return found;
}

const anchorOf = ({ text }: Tokens.Heading): string =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

export function brokenLinks(page: string): string[] {
  const resolves = (href: string): boolean => {
    const [path, anchor] = href.split("#").map(decodeURIComponent);
    const target = path ? resolve(dirname(page), path) : page;
    if (!existsSync(target)) return false;
    return (
      !anchor ||
      !target.endsWith(".md") ||
      tokensOf<Tokens.Heading>(target, "heading").map(anchorOf).includes(anchor)
    );
  };
  return tokensOf<Tokens.Link | Tokens.Image>(page, "link", "image")
    .map(({ href }) => href)
    .filter((href) => !/^[a-z]+:/.test(href) && !resolves(href));
}

interface Block {
  language: string;
  flags: string[];
  title: string | undefined;
  text: string;
}

export function blocksOf(page: string): Block[] {
  return tokensOf<Tokens.Code>(page, "code").map(({ lang = "", text }) => {
    const [language = "", ...flags] = lang.replace(/title=".*?"/, "").split(/\s+/);
    return { language, flags, title: /title="(.*?)"/.exec(lang)?.[1], text: `${text}\n` };
  });
}

/**
 * Follows a page's fenced blocks in `cwd`, as a reader would.
 *
 * - A block with `title="name"` in its info is written to that file.
 * - A yaml block that starts with `graph: 1` must validate, or with `invalid` in its info must not.
 * - A ts block without a title must run.
 * - In a sh block, each line that starts with `graph ` must exit with 0, or as its `# exit 3` says.
 * - A block with `fragment` in its info is passed over.
 */
export async function followPage(page: string, cwd: string): Promise<void> {
  const blocks = blocksOf(page).filter(({ flags }) => !flags.includes("fragment"));
  const PATH = [join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  // A leader that a page starts is its own, and not the developer's.
  const options = { cwd, env: { ...process.env, PATH, XDG_RUNTIME_DIR: cwd, AGENTGRAPH_CONFIG: undefined } };
  const read = (path: string): string | undefined =>
    existsSync(resolve(cwd, path)) ? readFileSync(resolve(cwd, path), "utf8") : undefined;

  // A graph may name a file that the page shows after it.
  for (const { title, text } of blocks.toReversed()) if (title) writeFiles(cwd, { [title]: text });

  for (const [position, { language, flags, title, text }] of blocks.entries()) {
    if (title) writeFiles(cwd, { [title]: text });
    if (language === "yaml" && /^(\s*#.*\n|\n)*graph: 1\b/.test(text)) {
      const { plan, diagnostics } = await check(text, { file: title, read });
      expect(plan === undefined, diagnostics.map(formatDiagnostic).join("\n")).toBe(
        flags.includes("invalid"),
      );
    } else if (language === "ts" && !title) {
      writeFiles(cwd, { [`block-${position + 1}.mts`]: text });
      await run([process.execPath, "--import", "tsx", `block-${position + 1}.mts`], options);
    } else if (language === "sh") {
      for (const line of text.replaceAll("\\\n", "").match(/^graph .*/gm) ?? [])
        await run([line], { ...options, shell: true, code: Number(/# exit (\d+)/.exec(line)?.[1] ?? 0) });
    }
  }
}
