import "./text.css";
import type { ReactElement } from "react";

const PICTURE = String.raw`\p{Extended_Pictographic}`;
/** The joiners within an emoji are part of what is drawn. */
const IN_EMOJI = String.raw`(?<=${PICTURE})\uFE0F|(?<=${PICTURE}[\uFE0F\p{Emoji_Modifier}]?)\u200D${PICTURE}`;
const UNSEEN = String.raw`[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
const MARKED = new RegExp(String.raw`(\t+|^\n|\n$|(?:(?![ \n\t]|${IN_EMOJI})${UNSEEN})+)`, "u");

const codeOf = (character: string): string =>
  `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

function Mark({ text }: { text: string }): ReactElement {
  if (text === "\n") return <span className="line-break">{text}</span>;
  if (text.startsWith("\t")) return <span className="tab">{text}</span>;
  return (
    <span className="unseen" dir="ltr" title="A character that is invisible, or changes the text's direction">
      {[...text].map(codeOf).join(" ")}
    </span>
  );
}

/** Text in which every character shows. One that has no shape, or reorders the others, is shown as its code. */
export function Exact({ text }: { text: string }): ReactElement {
  return (
    <>
      {[...text.split(MARKED).entries()].map(([position, piece]) =>
        position % 2 ? <Mark key={position} text={piece} /> : piece,
      )}
    </>
  );
}

/** A value within other text, tinted so that its ends and its spaces show. */
export function Inserted({ text }: { text: string }): ReactElement {
  return <bdi className="inserted">{text !== "" && <Exact text={text} />}</bdi>;
}
