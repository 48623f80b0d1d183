import type { LastRun } from "@graph/server/internal";
import { type FormEvent, type ReactElement, useEffect, useRef, useState } from "react";
import { activateGraph } from "../api/activate.ts";
import { api, runUrl } from "../api/client.ts";
import { refresh, useAction } from "../api/hooks.ts";
import { startOnce } from "../api/once.ts";
import type { NodeStatus } from "../canvas/diagram.ts";
import { POLL_MS, TurnRecord } from "../run/turn-record.tsx";
import { href } from "../shell/router.ts";
import { Button, Field } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { useKept } from "../ui/kept.ts";

const STATUSES: Record<string, NodeStatus> = {
  start: "running",
  retry: "running",
  done: "done",
  skipped: "skipped",
  failure: "failed",
  aborted: "failed",
};

export function statesOf({ events }: LastRun): Map<string, { status: NodeStatus; visits: number }> {
  const states = new Map<string, { status: NodeStatus; visits: number }>();
  for (const { event, node, branch } of events) {
    const status = STATUSES[event];
    if (status && branch === undefined)
      states.set(node, { status, visits: (states.get(node)?.visits ?? 0) + Number(event === "start") });
  }
  return states;
}

interface RunBenchProps {
  file: { id: string; path: string };
  isUnsaved: boolean;
  save(): Promise<boolean>;
  record?: LastRun;
  onRecord(record: LastRun): void;
}

/** Sends one chat turn to a Loop Designer graph, and shows its record. */
export function RunBench({ file, isUnsaved, save, record, onRecord }: RunBenchProps): ReactElement {
  const [goal, setGoal] = useKept(`goal:${file.path}`, "");
  const { run, isBusy, error } = useAction();
  const [runId, setRunId] = useState<string>();
  const isShown = useRef(true);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);

  async function turn(): Promise<void> {
    if (!(await save())) return;
    await activateGraph(file.id);
    refresh();
    // By its path, since somebody may activate another graph meanwhile.
    const { id, isNew } = await startOnce(`bench:${file.path}`, (id) =>
      api("POST", "api/runs", { id, path: file.path, input: { message: goal }, wait: false }),
    );
    setRunId(id);
    if (!isNew)
      throw new Error("Your earlier goal did arrive, and has a run. Press again to run this one too.");
    while (isShown.current) {
      const last = await api<LastRun>("GET", runUrl(id, "record"));
      onRecord(last);
      if (last.status !== "running") return;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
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
      {error && <Notice>{error.message}</Notice>}
      {record?.answer && (
        <section aria-label="Answer">
          <h2 className="eyebrow">Answer</h2>
          <p className="plain-text">{record.answer}</p>
        </section>
      )}
      {record && <TurnRecord record={record} />}
      {runId && (
        <a className="small" href={href("runs", runId)}>
          Open run
        </a>
      )}
    </form>
  );
}
