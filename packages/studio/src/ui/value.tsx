import type { Json } from "@graph/spec";
import { type ReactElement, useState } from "react";
import { Button } from "./controls.tsx";
import { count } from "./format.ts";
import { Markdown } from "./markdown.tsx";

const SHOWN = 4000;
const LINE = 44;

/** Text exactly as it is. A long one is cut until the reader asks for the rest. */
export function Verbatim({ text, isCode = false }: { text: string; isCode?: boolean }): ReactElement {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > SHOWN;
  return (
    <div>
      <pre className={isCode ? "code-block" : "plain-text"} dir="auto">
        {isCut ? `${text.slice(0, SHOWN)}…` : text}
      </pre>
      {isCut && (
        <Button isHarmless variant="ghost" onClick={() => setWhole(true)}>
          Show all {count(text.length, "character")}
        </Button>
      )}
    </div>
  );
}

export function JsonText({ value }: { value: unknown }): ReactElement {
  const text = JSON.stringify(value ?? null, null, 2);
  // A line break within a string is escaped, so these are all layout.
  const line = text.replace(/\n */g, " ");
  return <Verbatim isCode text={line.length <= LINE ? line : text} />;
}

interface ValueProps {
  value: Json | undefined;
  /** Shows text as it is, not as Markdown: for what a person approves, every character counts. */
  isExact?: boolean;
}

function Single({ value, isExact }: ValueProps): ReactElement {
  if (value === "") return <span className="muted">Empty text</span>;
  if (typeof value === "string") return isExact ? <Verbatim text={value} /> : <Markdown text={value} />;
  return typeof value === "object" && value !== null ? (
    <JsonText value={value} />
  ) : (
    <code>{String(value ?? null)}</code>
  );
}

/** An object as its fields, text as Markdown, and the rest as JSON. */
export function Value({ value, isExact }: ValueProps): ReactElement {
  const fields =
    typeof value === "object" && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
  if (fields.length === 0 || fields.length > 50) return <Single value={value} isExact={isExact} />;
  return (
    <dl className="value-fields">
      {fields.map(([name, each]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Single value={each} isExact={isExact} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
