import type { QuestionList } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { runUrl } from "../api/client.ts";
import { useGet } from "../api/hooks.ts";
import { isWithin } from "../run/record.ts";
import { Button } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { count } from "../ui/format.ts";
import { QuestionCard } from "./question-card.tsx";

/** Of those that were over before the list appeared. More would push an open one out of sight. */
const MOST_EARLIER = 3;

interface QuestionsProps {
  run: string;
  /** Only those of this node, and of what is inside it. */
  node?: string;
}

function Cards({ run, status, mode, questions }: QuestionList & { run: string }): ReactElement {
  const [hidden, setHidden] = useState(
    () => new Set(questions.flatMap(({ id, outcome }) => (outcome ? id : [])).slice(0, -MOST_EARLIER)),
  );
  return (
    <>
      {hidden.size > 0 && (
        <Button isHarmless variant="ghost" onClick={() => setHidden(new Set())}>
          Show {count(hidden.size, "earlier question")}
        </Button>
      )}
      {questions
        .filter(({ id }) => !hidden.has(id))
        .map((question) => (
          <QuestionCard
            key={question.id}
            run={run}
            mode={mode}
            question={question}
            isOnHold={status === "failed"}
            title={
              <h3 className="eyebrow grow">
                {question.node} {question.outcome || status === "failed" ? "asked" : "is waiting for you"}
              </h3>
            }
          />
        ))}
    </>
  );
}

/** What a run has asked, in order, open or over. It follows the run while something on the page has `useRun`. */
export function Questions({ run, node }: QuestionsProps): ReactElement | undefined {
  // A chat has a list for each turn, so one that can no longer change is not loaded again.
  const [final, setFinal] = useState<{ run: string; data: QuestionList }>();
  const kept = final?.run === run ? final.data : undefined;
  const { data = kept, error } = useGet<QuestionList>(kept ? undefined : runUrl(run, "questions"));
  if (!kept && (data?.status === "ok" || data?.status === "cancelled")) setFinal({ run, data });
  if (!data) return error && <Notice>Its questions could not be loaded. {error.message}</Notice>;
  const questions = data.questions.filter((each) => node === undefined || isWithin(each.node, node));
  return <Cards key={`${run} ${node}`} {...data} run={run} questions={questions} />;
}
