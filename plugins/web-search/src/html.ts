import type { FormatCallback, HtmlToTextOptions } from "html-to-text";

export interface Readable {
  title: string;
  text: string;
}

const NOT_CONTENT = ["title", "script", "style", "noscript", "template", "svg", "iframe", "img"];
const AROUND_CONTENT = ["nav", "footer", "button", "select", "[hidden]", "[role=navigation]"];
const LEVELS = [1, 2, 3, 4, 5, 6];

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

/** A page without its scripts and menus, with headings as in Markdown. Given its `url`, links keep their targets. */
export async function htmlToText(html: string, url?: URL): Promise<Readable> {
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
    // The walk is recursive, and unclosed tags nest without end.
    limits: { maxDepth: 400, maxInputLength: html.length + 1 },
    formatters: { heading, cell, link },
    selectors: [
      ...[...NOT_CONTENT, ...AROUND_CONTENT].map((selector) => ({ selector, format: "skip" })),
      ...LEVELS.map((level) => ({ selector: `h${level}`, format: "heading", options: { level } })),
      ...["tr", "dt", "dd"].map((selector) => ({
        selector,
        format: "block",
        options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
      })),
      ...["td", "th"].map((selector) => ({ selector, format: "cell" })),
      { selector: "a", format: "link" },
    ],
  };
  const within = (selector: string): HtmlToTextOptions["baseElements"] => ({
    selectors: [selector],
    returnDomByDefault: false,
  });
  const text =
    (/<main[\s>]/i.test(html) && convert(html, { ...options, baseElements: within("main") }).trim()) ||
    convert(html, { ...options, baseElements: { selectors: [] } }).trim();
  const head = html.slice(0, Math.max(0, html.search(/<\/title/i)));
  const title = convert(head, {
    wordwrap: false,
    limits: { maxDepth: 10, maxBaseElements: 1 },
    baseElements: within("title"),
  });
  return { title, text: text.replace(/ \|$/gm, "") };
}
