import type { JsonObject } from "@graph/spec";
import type { ReactElement } from "react";
import { useGet } from "../api/hooks.ts";
import { Status } from "../run/status.tsx";
import { Badge, Notice, type Tone } from "../ui/feedback.tsx";
import { count } from "../ui/format.ts";
import { Value } from "../ui/value.tsx";

interface RecordEvent {
  event: string;
  node: string;
  branch?: string;
  detail?: string;
  outputs?: JsonObject;
}

interface LastRun {
  status: "running" | "ok" | "failed";
  error: string | null;
  events: RecordEvent[];
}

const POLL_MS = 300;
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

/** Loop Designer's record of a graph's latest run. */
export function LastRunRecord({ graph, isLive }: { graph: string; isLive: boolean }): ReactElement | null {
  const { data } = useGet<LastRun>(
    `api/graphs/${encodeURIComponent(graph)}/last-run`,
    isLive ? POLL_MS : undefined,
  );
  if (!data) return null;
  return (
    <section className="stack run-record" aria-label="Run record">
      <header className="row">
        <h2 className="grow">Run record</h2>
        <span className="muted small">{count(data.events.length, "event")}</span>
        <Status status={data.status} />
      </header>
      {data.error && <Notice>{data.error}</Notice>}
      <ol className="plain-list small">
        {[...data.events.entries()].map(([position, event]) => (
          <Event key={position} {...event} />
        ))}
      </ol>
    </section>
  );
}
