import { mediaInText } from "@graph/spec/plan";
import { memo, type ReactElement, type ReactNode } from "react";
import { MediaList } from "../media/media-view.tsx";
import { Exact, Inserted } from "../ui/exact.tsx";
import { renderMarkdown } from "../ui/markdown.tsx";
import { Value } from "../ui/value.tsx";
import type { Question } from "./attempt.ts";

/** Keeps a value's place while the text around it is read as Markdown. It is a character for private use. */
const PLACE = "\uE000";

/** A value that is one file goes by its name, since the file itself is shown below. */
function nameOrText(text: string): string {
  const [media] = mediaInText(text);
  return media && JSON.stringify(media) === text ? media.name : text;
}

/** The author's text as Markdown, and each value in it exactly as it is. */
function withValues(prompt: string, inserted: number[][]): ReactElement | undefined {
  const written = [...inserted, [prompt.length]].map(([start], at) =>
    prompt.slice(inserted[at - 1]?.[1], start),
  );
  if (written.some((piece) => piece.includes(PLACE))) return undefined;
  let shown = 0;
  const write = (text: string): ReactNode =>
    text
      .split(PLACE)
      .flatMap((piece, at) =>
        at === 0
          ? [piece]
          : [<Inserted key={shown} text={nameOrText(prompt.slice(...(inserted[shown++] ?? [])))} />, piece],
      );
  const drawn = renderMarkdown(written.join(PLACE), write);
  return shown === inserted.length ? drawn : undefined;
}

/** What is asked. Nothing in it is cut short, since all of it is being decided on. */
export const Prompt = memo(function Prompt({ question }: { question: Question }): ReactElement {
  const { prompt, inserted, tool, args } = question;
  if (tool !== undefined)
    return (
      <>
        <p>
          Allow a call of{" "}
          <code className="wait-tool">
            <Exact text={tool} />
          </code>{" "}
          with these arguments?
        </p>
        <div className="wait-arguments">
          <Value isExact isWhole value={args} />
        </div>
      </>
    );
  return (
    <>
      {(inserted && withValues(prompt, inserted)) ?? (
        <p className="plain-text" dir="auto">
          <Exact text={prompt} />
        </p>
      )}
      <MediaList value={mediaInText(prompt)} />
    </>
  );
});
