import "./inbox.css";
import type { Mode } from "@graph/server/internal";
import { type ReactElement, type ReactNode, useEffect, useState } from "react";
import { MediaRun } from "../media/transfer.ts";
import { Badge, Notice } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";
import { keep } from "../ui/kept.ts";
import { AnswerForm, formKey } from "./answer-form.tsx";
import { type Question, useAttempt } from "./attempt.ts";
import { Decision } from "./decision.tsx";
import { Prompt } from "./prompt.tsx";

const MODES = { real: "Real run", mock: "Mock run", dry: "Dry run" };

interface QuestionCardProps {
  run: string;
  mode: Mode;
  question: Question;
  /** Its run has failed. An answer would resume it. */
  isOnHold?: boolean;
  title: ReactNode;
  /** At the end of its header. */
  children?: ReactNode;
}

/** What a wait asks. It stays once the wait is over, and says what was decided. */
export function QuestionCard({
  run,
  mode,
  question,
  isOnHold,
  title,
  children,
}: QuestionCardProps): ReactElement {
  const { outcome, deadline, onTimeout } = question;
  const attempt = useAttempt(run, question);
  const [wasOpen] = useState(!outcome);
  const isOver = outcome !== undefined || (attempt !== undefined && attempt.status !== "sent");
  const typed = formKey(run, question);
  useEffect(() => {
    if (isOver) keep(typed, undefined);
  }, [isOver, typed]);
  const foot = (): ReactElement => {
    if (isOver) return <Decision question={question} attempt={attempt} wasOpen={wasOpen} />;
    if (isOnHold) return <Notice tone="neutral">The run has failed. Resume it to answer this.</Notice>;
    return (
      <>
        {deadline !== undefined && (
          <p className="muted small">
            Deadline: <time dateTime={new Date(deadline).toJSON()}>{when(deadline)}</time>. Without an answer,{" "}
            {onTimeout === undefined ? "the node fails" : `the graph takes “${onTimeout}”`}.
          </p>
        )}
        <AnswerForm run={run} question={question} />
      </>
    );
  };
  return (
    <div className="card stack wait-card" data-open={!isOver && !isOnHold}>
      <header className="row wrap">
        {title}
        <Badge tone={mode === "real" ? "accent" : "neutral"}>{MODES[mode]}</Badge>
        {children}
      </header>
      <MediaRun value={run}>
        <Prompt question={question} />
        {foot()}
      </MediaRun>
    </div>
  );
}
