import type { JsonObject } from "@graph/spec";
import { toText } from "@graph/spec/plan";
import { type FormEvent, type ReactElement, useEffect, useState } from "react";
import { api } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import type { NodeStatus } from "../canvas/diagram.ts";
import { Button, Field } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Fold } from "./forms/groups.tsx";
import { activate } from "./toolbar.tsx";

/** Loop Designer's record of a turn. */
export interface TurnRecord {
  status: "running" | "ok" | "failed";
  at: number;
  answer: string | null;
  error: string | null;
  events: { event: string; node: string; branch?: string; detail?: string; outputs?: JsonObject }[];
}

const POLL_MS = 300;
const STATUSES: Record<string, NodeStatus> = {
  start: "running",
  retry: "running",
  done: "done",
  skipped: "skipped",
  failure: "failed",
  aborted: "failed",
};

export function statesOf({ events }: TurnRecord): Map<string, { status: NodeStatus; visits: number }> {
  const states = new Map<string, { status: NodeStatus; visits: number }>();
  for (const { event, node, branch } of events) {
    const status = STATUSES[event];
    if (status && branch === undefined)
      states.set(node, { status, visits: (states.get(node)?.visits ?? 0) + Number(event === "start") });
  }
  return states;
}

interface RunBenchProps {
  id: string;
  isUnsaved: boolean;
  save(): Promise<boolean>;
  record?: TurnRecord;
  onRecord(record: TurnRecord | undefined): void;
}

/** Sends one chat turn to a Loop Designer graph, and shows its record. */
export function RunBench({ id, isUnsaved, save, record, onRecord }: RunBenchProps): ReactElement {
  const [goal, setGoal] = useState("");
  const { run, isBusy, error } = useAction();
  const url = `api/graphs/${encodeURIComponent(id)}/last-run`;
  const [isAsking, setAsking] = useState(false);

  useEffect(() => {
    if (!isAsking) return;
    let isCurrent = true;
    const timer = setInterval(async () => {
      // A poll that fails is not reported: the turn's own request says what went wrong.
      const live = await api<TurnRecord>("GET", url).catch(() => undefined);
      if (isCurrent && live?.status === "running") onRecord(live);
    }, POLL_MS);
    return () => {
      isCurrent = false;
      clearInterval(timer);
    };
  }, [isAsking, url, onRecord]);

  async function turn(): Promise<void> {
    if (!(await save())) return;
    await activate(id);
    onRecord(undefined);
    setAsking(true);
    const failure = await api("POST", "api/chat", { message: goal }).then(
      () => undefined,
      (problem: Error & { status?: number }) => problem,
    );
    setAsking(false);
    // Only a turn that ran has a record of its own.
    if (failure && failure.status !== 500) throw failure;
    const last = await api<TurnRecord>("GET", url);
    if (failure && last.status !== "failed") throw failure;
    onRecord(last);
  }
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void run(turn);
  };

  const running = record
    ? [...statesOf(record)].filter(([, { status }]) => status === "running").map(([node]) => node)
    : [];
  return (
    <form className="design-bench stack" aria-label="Run bench" onSubmit={submit}>
      <Field label="Goal" hint="Sent to the graph as a chat message.">
        {(control) => (
          <input {...control} required value={goal} onChange={({ target }) => setGoal(target.value)} />
        )}
      </Field>
      <Button type="submit" icon="play" disabled={isBusy}>
        {isUnsaved ? "Save + activate + run" : "Activate + run"}
      </Button>
      {isBusy && (
        <p className="muted small" role="status">
          {running.length > 0 ? `Currently running: ${running.join(", ")}` : "Starting…"}
        </p>
      )}
      {(error || record?.error) && <Notice>{error?.message ?? record?.error}</Notice>}
      {record?.answer && (
        <section aria-label="Answer">
          <h2 className="eyebrow">Answer</h2>
          <p className="design-output">{record.answer}</p>
        </section>
      )}
      {record && (
        <Fold label={`Node events (${record.events.length})`}>
          {record.events.map(({ event, node, branch, detail, outputs }, index) => {
            const line = [`${branch ? `${branch}/` : ""}${node}`, event, detail].filter(Boolean).join(" · ");
            const key = `${index} ${line}`;
            if (!outputs) return <p key={key}>{line}</p>;
            return (
              <Fold key={key} label={line}>
                {Object.entries(outputs).map(([port, value]) => (
                  <p key={port} className="design-output">
                    <strong>{port}:</strong> {toText(value)}
                  </p>
                ))}
              </Fold>
            );
          })}
        </Fold>
      )}
    </form>
  );
}
