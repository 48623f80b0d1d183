import "./text.css";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactElement, type ReactNode } from "react";

// Tokens become React elements and never HTML, so nothing in the text can be markup or make a request.

/** The browser's own table of entities. A match has no angle bracket, so it cannot be a tag. */
function decode(text: string): string {
  return text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent,
  );
}

const all = (tokens: Token[] = []): ReactNode =>
  createElement(Fragment, null, ...tokens.map((token) => render(token as MarkedToken)));

function link(href: string, label: ReactNode): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return label;
  return (
    <a href={decode(href)} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function row(tag: "th" | "td", cells: Tokens.TableCell[]): ReactElement {
  return createElement(
    "tr",
    null,
    ...cells.map(({ align, tokens }) =>
      createElement(tag, { style: { textAlign: align ?? "start" } }, all(tokens)),
    ),
  );
}

function render(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return createElement(`h${Math.min(6, token.depth + 2)}`, null, all(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return createElement(token.type);
    case "code":
      return <pre className="code-block">{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return token.ordered ? (
        <ol start={token.start || 1}>{all(token.items)}</ol>
      ) : (
        <ul>{all(token.items)}</ul>
      );
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return (
        <table>
          <thead>{row("th", token.header)}</thead>
          {createElement("tbody", null, ...token.rows.map((cells) => row("td", cells)))}
        </table>
      );
    case "link":
      return link(token.href, all(token.tokens));
    // Loading an image would tell its host whatever the model put in the address.
    case "image":
      return link(token.href, `Image: ${token.text || token.href}`);
    case "text":
      return token.tokens ? all(token.tokens) : decode(token.text);
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}

/** Longer text is slow to parse again at each token. */
const LONGEST = 50_000;

function parse(text: string): ReactNode {
  try {
    if (text.length <= LONGEST) return all(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // It is nested too deeply for the parser, and is still worth reading.
  }
  return <p className="plain-text">{text}</p>;
}

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactElement {
  return (
    <div className="markdown" dir="auto">
      {parse(text)}
    </div>
  );
});
