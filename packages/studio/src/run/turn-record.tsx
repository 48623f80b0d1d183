import type { LastRun } from "@graph/server/internal";
import "./turn-record.css";
import type { JsonObject } from "@graph/spec";
import { type ReactElement, useState } from "react";
import { runUrl } from "../api/client.ts";
import { useGet } from "../api/hooks.ts";
import { Badge, Notice, type Tone } from "../ui/feedback.tsx";
import { count } from "../ui/format.ts";
import { Value } from "../ui/value.tsx";
import { Status } from "./status.tsx";

interface RecordEvent {
  event: string;
  node: string;
  branch?: string;
  detail?: string;
  outputs?: JsonObject;
}

export const POLL_MS = 300;

/** Loop Designer's record of a run, as it grows. Other runs have none. */
export function useTurnRecord(run: string | undefined): LastRun | undefined {
  const [isLive, setLive] = useState(false);
  const { data } = useGet<LastRun | null>(run && runUrl(run, "record"), isLive ? POLL_MS : undefined);
  if (isLive !== (data?.status === "running")) setLive(!isLive);
  return data ?? undefined;
}

const TONES: Record<string, Tone> = {
  result: "ok",
  control: "accent",
  retry: "warn",
  branch_failed: "warn",
  failure: "danger",
  aborted: "danger",
};

function Event({ event, node, branch, detail, outputs }: RecordEvent): ReactElement {
  const line = (
    <>
      <Badge tone={TONES[event]}>{event}</Badge> {branch ? `${branch}/${node}` : node}{" "}
      <span className="muted">{detail}</span>
    </>
  );
  return (
    <li>
      {outputs ? (
        <details>
          <summary>{line}</summary>
          <Value value={outputs} />
        </details>
      ) : (
        line
      )}
    </li>
  );
}

export function TurnRecord({ record }: { record: LastRun }): ReactElement {
  return (
    <section className="stack run-record" aria-label="Run record">
      <header className="row">
        <h2 className="grow">Run record</h2>
        <span className="muted small">{count(record.events.length, "event")}</span>
        <Status status={record.status} />
      </header>
      {record.error && <Notice>{record.error}</Notice>}
      <ol className="plain-list small">
        {[...record.events.entries()].map(([position, event]) => (
          <Event key={position} {...event} />
        ))}
      </ol>
    </section>
  );
}
