import type { JournalEvent } from "@graph/runtime";
import { type ReactElement, useMemo } from "react";
import { runUrl } from "../api/client.ts";
import { useGet } from "../api/hooks.ts";
import { href } from "../shell/router.ts";
import { Notice } from "../ui/feedback.tsx";
import { Verbatim } from "../ui/value.tsx";
import { promptsOf, RunRecord, type Visit } from "./record.ts";
import { Entry } from "./visit-log.tsx";

interface KeptProps {
  record: RunRecord;
  visit: Visit;
}

const twinsOf = (record: RunRecord, { node }: Visit): Visit[] =>
  [...record.visits.values()].filter((each) => each.node === node);

/** A fork keeps a person's answer without the question, which is in the run that asked it. */
function OriginalQuestion({ record, visit }: KeptProps): ReactElement | null {
  const { data } = useGet<{ events: JournalEvent[] }>(record.forkOf && runUrl(record.forkOf, "journal"));
  const original = useMemo(() => {
    const heard = new RunRecord();
    for (const event of data?.events ?? []) heard.hear(event);
    return heard;
  }, [data]);
  const twin = twinsOf(original, visit)[twinsOf(record, visit).indexOf(visit)];
  if (!twin || JSON.stringify(twin.result) !== JSON.stringify(visit.result)) return null;
  if (twin.isKept) return <OriginalQuestion record={original} visit={twin} />;
  const [question] = promptsOf(twin);
  return question === undefined ? null : (
    <Entry title="Asked a person">
      <Verbatim text={question} />
    </Entry>
  );
}

/** In place of the figures of a visit that a fork did not do itself. */
export function KeptVisit({ record, visit }: KeptProps): ReactElement {
  const mayBeAnswer = typeof visit.result === "object" && promptsOf(visit).length === 0;
  return (
    <>
      <Notice tone="neutral">
        Kept from <a href={href("runs", record.forkOf ?? "")}>the original run</a>, and not run again. Edits
        to this node have had no effect on its result.
      </Notice>
      {mayBeAnswer && <OriginalQuestion record={record} visit={visit} />}
    </>
  );
}
