import "./text.css";
import { Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactElement, type ReactNode } from "react";

// Tokens become React elements and never HTML, so nothing in the text can be markup or make a request.
// Only signs that are plainly meant as Markdown are taken for it. All else is shown as it was written.

/** A definition would be shown nowhere. */
class WithoutDefinitions extends Tokenizer {
  override def(): undefined {}
}

/** Draws a piece of the text. */
type Write = (text: string) => ReactNode;

const CJK = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303F\uFF00-\uFFEF`;
const AROUND_WORDS = /^(\*+|~~)(?![*,./)\]=;:]).*(?<![*([/=])(\*+|~~)$/s;
const BEFORE_WORDS = new RegExp(String.raw`(^|[\s(["“‘«—–${CJK}])$`, "u");
const AFTER_WORDS = new RegExp(String.raw`^($|[\s)\]"'”’»—–${CJK}]|[.,:;!?](?!\w))`, "u");

/** As in `a **bold** word`, and not `2*3*4`, `__init__`, `*.js/*`, `*, COUNT(*` or `~5~10`. */
function isEmphasis({ raw }: Token, before = "", after = ""): boolean {
  return AROUND_WORDS.test(raw) && BEFORE_WORDS.test(before.slice(-1)) && AFTER_WORDS.test(after);
}

/** The parser drops the cells for which there is no column, and the backslash of `\|`. */
function isWhole({ raw, header, rows }: Tokens.Table): boolean {
  const bare = (text: string): string => text.replace(/[|\s]/g, "");
  const cells = [header, ...rows].flat().map(({ text }) => text);
  return bare(raw.split("\n").toSpliced(1, 1).join("")) === bare(cells.join(""));
}

class Renderer {
  readonly #write: Write;

  constructor(write: Write) {
    this.#write = write;
  }

  all(tokens: Token[] = []): ReactNode {
    const drawn = tokens.map((token, at) =>
      this.#one(token as MarkedToken, tokens[at - 1]?.raw, tokens[at + 1]?.raw),
    );
    return createElement(Fragment, null, ...drawn);
  }

  plain(text: string): ReactElement {
    return <p>{this.#write(text)}</p>;
  }

  #one(token: MarkedToken, before?: string, after?: string): ReactNode {
    const asWritten = (): ReactElement => this.plain(token.raw.trimEnd());
    switch (token.type) {
      case "space":
        return null;
      case "paragraph":
        return <p>{this.all(token.tokens)}</p>;
      case "heading":
        return /^ *#+ .*[^#\s]\s*$/.test(token.raw)
          ? createElement(`h${Math.min(6, token.depth + 2)}`, null, this.all(token.tokens))
          : asWritten();
      case "blockquote":
        // `>= 5` and `> $5` compare.
        return /^ *>(\S| +[-+\p{Sc}]?\d+(?!\d|[.)] ))/mu.test(token.raw) ? (
          asWritten()
        ) : (
          <blockquote>{this.all(token.tokens)}</blockquote>
        );
      case "strong":
      case "em":
      case "del":
        return isEmphasis(token, before, after)
          ? createElement(token.type, null, this.all(token.tokens))
          : this.#write(token.raw);
      case "hr":
        return /^\s*(-{3,}|\*{3}|_{3})\s*$/.test(token.raw) ? <hr /> : asWritten();
      case "code":
        return (
          <div className="code-block">
            {token.lang && (
              <div className="muted">{this.#write(/^[\s`~]*(.*)/.exec(token.raw)?.[1] ?? "")}</div>
            )}
            <pre>{this.#write(token.text)}</pre>
          </div>
        );
      case "codespan":
        return <code>{this.#write(token.text)}</code>;
      case "list":
        return createElement(token.ordered ? "ol" : "ul", null, this.all(token.items));
      case "list_item":
        return (
          <li>
            <span>{/\S+/.exec(token.raw)?.[0].replace("*", "•")} </span>
            <div>{this.all(token.tokens)}</div>
          </li>
        );
      case "table":
        return isWhole(token) ? this.#table(token) : asWritten();
      case "link":
      case "image":
        return this.#link(token);
      case "html":
        return token.block ? asWritten() : this.#write(token.raw);
      case "text":
        return token.tokens ? this.all(token.tokens) : this.#write(token.raw);
      default:
        return this.#write(token.raw);
    }
  }

  #table({ header, rows }: Tokens.Table): ReactElement {
    const row = (tag: "th" | "td", cells: Tokens.TableCell[]): ReactElement =>
      createElement(
        "tr",
        null,
        ...cells.map(({ align, tokens }) =>
          createElement(tag, { style: { textAlign: align ?? "start" } }, this.all(tokens)),
        ),
      );
    return (
      <table>
        <thead>{row("th", header)}</thead>
        {createElement("tbody", null, ...rows.map((cells) => row("td", cells)))}
      </table>
    );
  }

  /** An image is a link too, since loading it would tell its host whatever the model put in the address. */
  #link({ type, raw, href, tokens }: Tokens.Link | Tokens.Image): ReactNode {
    if (!/^(https?:\/\/|mailto:)\P{Co}*$/iu.test(href)) return this.#write(raw);
    const anchor = (label: ReactNode): ReactElement => (
      <a href={href} target="_blank" rel="noopener noreferrer">
        {label}
      </a>
    );
    if (type === "image" || !raw.startsWith("[") || !raw.endsWith(`](${href})`))
      return anchor(this.#write(raw));
    return (
      <>
        {anchor(this.all(tokens))} <span className="muted">({href})</span>
      </>
    );
  }
}

/** Longer text is slow to parse again at each token. */
const LONGEST = 50_000;

export function renderMarkdown(text: string, write: Write = (piece) => piece): ReactElement {
  const renderer = new Renderer(write);
  const parse = (): ReactNode => {
    try {
      if (text.length <= LONGEST)
        return renderer.all(Lexer.lex(text, { gfm: true, tokenizer: new WithoutDefinitions() }));
    } catch {
      // It is nested too deeply for the parser, and is still worth reading.
    }
    return renderer.plain(text);
  };
  return (
    <div className="markdown" dir="auto">
      {parse()}
    </div>
  );
}

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactElement {
  return renderMarkdown(text);
});
