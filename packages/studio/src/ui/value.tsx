import type { Json } from "@graph/spec";
import { isList } from "@graph/spec/json";
import { isMedia } from "@graph/spec/plan";
import { type ReactElement, useState } from "react";
import { MediaList } from "../media/media-view.tsx";
import { Button } from "./controls.tsx";
import { Exact, Inserted } from "./exact.tsx";
import { count } from "./format.ts";
import { Markdown } from "./markdown.tsx";

const SHOWN = 4000;
const LINE = 44;

interface VerbatimProps {
  text: string;
  isCode?: boolean;
  isWhole?: boolean;
}

/** Text exactly as it is. Unless `isWhole`, a long one is cut until the reader asks for the rest. */
export function Verbatim({ text, isCode = false, isWhole = false }: VerbatimProps): ReactElement {
  const [isOpened, setOpened] = useState(false);
  const isCut = !isWhole && !isOpened && text.length > SHOWN;
  return (
    <div>
      <pre className={isCode ? "code-block" : "plain-text"} dir="auto">
        <Exact text={isCut ? `${text.slice(0, SHOWN)}…` : text} />
      </pre>
      {isCut && (
        <Button isHarmless variant="ghost" onClick={() => setOpened(true)}>
          Show all {count(text.length, "character")}
        </Button>
      )}
    </div>
  );
}

/** A value as JSON, and below that the files which it holds. */
export function JsonText({ value, isWhole }: { value: unknown; isWhole?: boolean }): ReactElement {
  const text = JSON.stringify(value ?? null, null, 2);
  // A line break within a string is escaped, so these are all layout.
  const line = text.replace(/\n */g, " ");
  return (
    <>
      <Verbatim isCode isWhole={isWhole} text={line.length <= LINE ? line : text} />
      <MediaList value={value} />
    </>
  );
}

interface ValueProps {
  value: Json | undefined;
  /** Shows text as it is, not as Markdown. */
  isExact?: boolean;
  /** Cuts nothing short, and shows where each text ends: for what a person approves, every character counts. */
  isWhole?: boolean;
}

function Single({ value, isExact, isWhole }: ValueProps): ReactElement {
  if (value === "") return <span className="muted">Empty text</span>;
  if (typeof value === "string" && isWhole) return <Inserted text={value} />;
  if (typeof value === "string") return isExact ? <Verbatim text={value} /> : <Markdown text={value} />;
  const isFiles = isMedia(value) || (isList(value) && value.length > 0 && value.every(isMedia));
  if (isFiles && !isWhole) return <MediaList value={value} />;
  return typeof value === "object" && value !== null ? (
    <JsonText value={value} isWhole={isWhole} />
  ) : (
    <code>{String(value ?? null)}</code>
  );
}

/** An object as its fields, text as Markdown, media in players, and the rest as JSON. */
export function Value({ value, ...how }: ValueProps): ReactElement {
  const fields =
    typeof value === "object" && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
  if (fields.length === 0 || fields.length > 50 || isMedia(value)) return <Single value={value} {...how} />;
  return (
    <dl className="value-fields">
      {fields.map(([name, each]) => (
        <div key={name}>
          <dt>
            <Exact text={name} />
          </dt>
          <dd>
            <Single value={each} {...how} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
