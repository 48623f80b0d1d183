import { mediaIn } from "@graph/spec/plan";
import { type ReactElement, useEffect } from "react";
import { useRun } from "../api/use-run.ts";
import { Questions } from "../inbox/questions.tsx";
import { MediaList } from "../media/media-view.tsx";
import { Failure, Streaming } from "../run/visit-log.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Value } from "../ui/value.tsx";
import { keepAnswer, type Turn } from "./conversation.ts";

function Unanswered({ id, speakers }: { id: string } & Pick<Turn, "speakers">): ReactElement {
  const { run, error, record } = useRun(id);
  useEffect(() => {
    if (run?.status === "ok") keepAnswer(id, run.answer ?? "", mediaIn(run.output));
  }, [id, run]);

  if (!run && error) return <Notice>{error.message}</Notice>;
  if (run?.status === "cancelled") return <p className="muted">Stopped.</p>;
  if (run?.status === "failed" && run.error) return <Failure error={run.error} />;
  const running = [...record.visits.values()].filter((visit) => record.statusOf(visit) === "running");
  const [receiver] = run?.receiving ?? [];
  const idle = receiver ? `Waiting for the signal ${receiver.signal}` : "Working";
  const replying = running.findLast(({ node, text }) => text && speakers?.includes(node));
  return (
    <>
      {replying && <Streaming visit={{ ...replying, reasoning: "" }} />}
      {!run?.waiting.length && (
        <p className="row muted small">
          <span className="spinner" />
          <span className="truncate">
            {running.length > 0 ? `Running ${running.map(({ node }) => node).join(", ")}` : idle}
          </span>
        </p>
      )}
    </>
  );
}

/** A graph whose output is an object answers with its JSON, which reads better as fields. */
function Answer({ text, media }: { text: string } & Pick<Turn, "media">): ReactElement {
  try {
    const value = JSON.parse(text);
    // Only if nothing was lost in reading it, such as the digits of a long number.
    if (typeof value === "object" && [0, 2].some((indent) => JSON.stringify(value, null, indent) === text))
      return <Value value={value} />;
  } catch {
    // Most answers are text.
  }
  if (text === "") return <p className="muted">The answer was empty.</p>;
  return (
    <>
      <Markdown text={text} />
      <MediaList value={media} />
    </>
  );
}

export function Reply({ turn: { run, answer, media, speakers, status } }: { turn: Turn }): ReactElement {
  if (run === undefined && (status === "cancelled" || status === "failed"))
    return <p className="muted">{status === "failed" ? "It failed." : "Stopped."}</p>;
  if (run === undefined)
    return answer ? <Answer text={answer} media={media} /> : <p className="muted">No answer was kept.</p>;
  return (
    <>
      <Questions run={run} />
      {answer === undefined ? (
        <Unanswered id={run} speakers={speakers} />
      ) : (
        <Answer text={answer} media={media} />
      )}
    </>
  );
}
