import { diffWordsWithSpace } from "diff";
import { type ReactElement, type ReactNode, useMemo, useState } from "react";
import { Button } from "../../ui/controls.tsx";
import { count } from "../../ui/format.ts";
import { Verbatim } from "../../ui/value.tsx";
import type { Aspect } from "./aspects.ts";

/** Past this many changed words, marks are slow to find and no help. */
const MOST_CHANGES = 1000;
const CONTEXT = 200;

/** The middle of a long stretch is left out until the reader asks for it. */
function Stretch({ text }: { text: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length < 4 * CONTEXT) return text;
  return (
    <>
      {text.slice(0, CONTEXT)}
      <Button isHarmless variant="ghost" onClick={() => setWhole(true)}>
        … {count(text.length - 2 * CONTEXT, "character")} …
      </Button>
      {text.slice(-CONTEXT)}
    </>
  );
}

function Sides({ texts: [first, second] }: Pick<Aspect, "texts">): ReactElement {
  const parts = useMemo(
    () =>
      first === undefined || second === undefined
        ? undefined
        : diffWordsWithSpace(first, second, { maxEditLength: MOST_CHANGES }),
    [first, second],
  );
  const side = (text: string | undefined, Mark: "del" | "ins"): ReactElement => {
    if (text === undefined) return <span className="muted">None</span>;
    if (text === "") return <span className="muted">Empty text</span>;
    if (!parts) return <Verbatim text={text} />;
    return (
      <pre className="plain-text" dir="auto">
        {[...parts.entries()].map(([position, { value, added, removed }]) => {
          const stretch = <Stretch key={position} text={value} />;
          if (!added && !removed) return stretch;
          return added === (Mark === "ins") && <Mark key={position}>{stretch}</Mark>;
        })}
      </pre>
    );
  };
  return (
    <div className="compare-sides">
      <div data-side="A">{side(first, "del")}</div>
      <div data-side="B">{side(second, "ins")}</div>
    </div>
  );
}

/** Side by side with the changed words marked, or once if both runs have the same. */
export function Difference({ aspect: { name, texts, differs } }: { aspect: Aspect }): ReactElement {
  return (
    <section className="entry" aria-label={name}>
      <h3 className="eyebrow">{differs ? name : `${name} · the same`}</h3>
      {differs ? <Sides texts={texts} /> : <Verbatim text={texts[0] ?? texts[1] ?? ""} />}
    </section>
  );
}
