import { GraphError } from "@graph/runtime";
import type { FormatCallback, HtmlToTextOptions } from "html-to-text";

export interface Readable {
  title: string;
  text: string;
}

const NOT_CONTENT = ["title", "script", "style", "noscript", "template", "svg", "iframe", "img"];
const AROUND_CONTENT = ["nav", "footer", "button", "select", "[hidden]", "[role=navigation]"];
const LEVELS = [1, 2, 3, 4, 5, 6];
/** The parser's time grows with the square of the depth, and the walk is recursive. */
const DEEPEST = 1000;

const heading: FormatCallback = (element, walk, builder, { level }) => {
  builder.openBlock({ leadingLineBreaks: 2 });
  builder.addInline(`${"#".repeat(level)} `);
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: 2 });
};

const cell: FormatCallback = (element, walk, builder) => {
  walk(element.children, builder);
  builder.addInline(" | ");
};

/** Formats a list with no indent, which the library would add to every line again at every level. */
const list: FormatCallback = (element, walk, builder) => {
  let number = Number(element.attribs?.start) || 1;
  for (const child of element.children.filter(({ type, data }) => type !== "text" || data?.trim())) {
    const marker = child.name !== "li" ? "" : element.name === "ol" ? `${number++}. ` : "- ";
    builder.openBlock({ leadingLineBreaks: 1 });
    walk([child], builder);
    builder.closeBlock({ trailingLineBreaks: 1, blockTransform: (text) => text && marker + text });
  }
};

/** A pass that builds nothing, and stops at once at a page that is too deep. */
async function prescan(html: string): Promise<{ title: string; hasMain: boolean }> {
  const { Parser } = await import("htmlparser2");
  const open: string[] = [];
  let title = "";
  let hasMain = false;
  new Parser({
    onopentagname(name) {
      hasMain ||= name === "main";
      if (open.push(name) > DEEPEST)
        throw new GraphError(
          "too-large",
          `The page nests its tags more than ${DEEPEST} deep, so it is not read.`,
        );
    },
    onclosetag: () => void open.pop(),
    ontext(text) {
      if (open.at(-1) === "title" && !open.includes("svg")) title = (title + text).slice(0, 500);
    },
  }).end(html);
  return { title: title.replace(/\s+/g, " ").trim(), hasMain };
}

/** A page without its scripts and menus, with headings as in Markdown. Given its `url`, links keep their targets. */
export async function htmlToText(html: string, url?: URL): Promise<Readable> {
  const { title, hasMain } = await prescan(html);
  const { convert } = await import("html-to-text");
  const link: FormatCallback = (element, walk, builder) => {
    walk(element.children, builder);
    const href: string = element.attribs?.href ?? "#";
    const target =
      url && !href.startsWith("#") && URL.canParse(href, url.href) ? new URL(href, url).href : "";
    if (target.startsWith("http")) builder.addInline(` <${target}>`);
  };
  const options: HtmlToTextOptions = {
    wordwrap: false,
    limits: { maxInputLength: html.length + 1 },
    formatters: { heading, cell, list, link },
    selectors: [
      ...[...NOT_CONTENT, ...AROUND_CONTENT].map((selector) => ({ selector, format: "skip" })),
      ...LEVELS.map((level) => ({ selector: `h${level}`, format: "heading", options: { level } })),
      ...["tr", "dt", "dd"].map((selector) => ({
        selector,
        format: "block",
        options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
      })),
      ...["td", "th"].map((selector) => ({ selector, format: "cell" })),
      ...["ul", "ol"].map((selector) => ({ selector, format: "list" })),
      { selector: "blockquote", format: "block" },
      { selector: "a", format: "link" },
    ],
  };
  const textIn = (selectors: string[]): string =>
    convert(html, { ...options, baseElements: { selectors } }).trim();
  const text = (hasMain && textIn(["main"])) || textIn([]);
  return { title, text: text.replace(/ \|$/gm, "") };
}
