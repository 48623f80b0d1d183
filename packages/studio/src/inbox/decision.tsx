import type { ReactElement } from "react";
import { Notice } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";
import { Value } from "../ui/value.tsx";
import { type Attempt, isSameAnswer, type Question } from "./attempt.ts";

interface DecisionProps {
  question: Question;
  attempt: Attempt | undefined;
  /** This page showed it while it was open. */
  wasOpen: boolean;
}

const did = (choice: unknown, { kind, choices }: Question): string =>
  choices.length > 0 ? `chose “${choice}”` : kind === "pause" ? "let it go on" : "answered";

function tell({ question, attempt, wasOpen }: DecisionProps): { text: string; isUsed: boolean } {
  const { outcome, onTimeout } = question;
  if (attempt?.status === "taken") return { text: `You ${did(attempt.choice, question)}.`, isUsed: true };
  if (outcome?.by === "timeout") {
    const next = onTimeout === undefined ? "" : `, so the graph took “${onTimeout}”`;
    return { text: `Timed out. Nobody answered in time${next}.`, isUsed: false };
  }
  if (outcome?.by !== "person")
    return { text: outcome ? "Stopped before anyone answered." : "It is no longer open.", isUsed: false };
  const choice = question.choices.length > 0 ? outcome.answer?.choice : undefined;
  // Without a response there is no telling whose it was.
  if (attempt?.status === "sent" && isSameAnswer(attempt, question))
    return { text: `A person ${did(choice, question)}, as you did.`, isUsed: true };
  const other = attempt || wasOpen ? "Someone else" : "A person";
  const who = attempt?.isSecond ? "You or someone else" : other;
  const how = attempt?.status === "sent" && attempt.choice === choice ? ", with other values" : "";
  return { text: `${who} ${did(choice, question)}${attempt ? " first" : ""}${how}.`, isUsed: false };
}

/** How a wait ended, who ended it, and whether the answer from this tab counted. */
export function Decision(props: DecisionProps): ReactElement {
  const { question, attempt } = props;
  const { outcome, choices } = question;
  const { text, isUsed } = tell(props);
  const isLost = attempt !== undefined && !isUsed;
  const fields = Object.entries(outcome?.answer ?? {}).filter(
    ([name]) => name !== "choice" || !choices.length,
  );
  return (
    <>
      <Notice tone={isLost || outcome?.by === "timeout" ? "warn" : isUsed ? "accent" : "neutral"}>
        {isLost &&
          `Your answer${attempt.choice === undefined ? "" : `, “${attempt.choice}”,`} was not used. `}
        {text} {outcome && <span className="small">{when(outcome.at)}</span>}
      </Notice>
      {fields.length > 0 && <Value isExact value={Object.fromEntries(fields)} />}
    </>
  );
}
