import "../inbox/inbox.css";
import type { JsonSchema, Receiver } from "@graph/runtime";
import type { Run } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { runUrl, send } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import { useForm } from "../forms/use-form.tsx";
import { Button } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";

const ANY_DATA: JsonSchema = { properties: { data: {} } };

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
const newKey = (): string => `studio-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;

/** A card for each signal that the run waits for. With `node`, only for the one that this node waits for. */
export function Receivers({ run, node }: { run: Run; node?: string }): ReactElement[] {
  const queues = new Map<string, Receiver[]>();
  for (const receiver of run.receiving ?? []) {
    const key = JSON.stringify([receiver.signal, receiver.output]);
    const queue = queues.get(key) ?? [];
    queue.push(receiver);
    queues.set(key, queue);
  }
  return [...queues]
    .filter(([, queue]) => node === undefined || queue.some((each) => each.node === node))
    .map(([key, queue]) => <SignalCard key={`${run.id} ${key}`} run={run.id} queue={queue} />);
}

/** The first of `queue` gets the next signal. */
function SignalCard({ run, queue }: { run: string; queue: Receiver[] }): ReactElement {
  const { node, signal, output, deadline } = queue[0] as Receiver;
  const form = useForm(output ?? ANY_DATA, { key: `signal:${run}:${signal}` });
  const action = useAction();
  // It stays until a request succeeds, so that a second try after a lost response counts once.
  const [key, setKey] = useState(newKey);
  const [sent, setSent] = useState<"new" | "repeat">();
  const submit = (): void => {
    const fields = form.read();
    if (!fields) return;
    const { data = {} } = output ? { data: fields } : fields;
    setSent(undefined);
    void action.run(async () => {
      const response = await send(runUrl(run, `signals/${signal}`), {
        method: "POST",
        headers: { "content-type": "application/json", "idempotency-key": key },
        body: JSON.stringify(data),
      });
      setSent((await response.json()).isRepeat ? "repeat" : "new");
      setKey(newKey());
      form.markSent();
    });
  };
  return (
    <section className="card stack wait-card" data-open="true" aria-label={`Signal ${signal}`}>
      <span className="eyebrow">Signal</span>
      <p>
        <code>{node}</code>
        {queue.length > 1 ? ` and ${queue.length - 1} more wait` : " waits"} for <code>{signal}</code> from
        another system. You can send it here in its place.
      </p>
      {deadline !== undefined && (
        <p className="muted small">
          Deadline: <time dateTime={new Date(deadline).toJSON()}>{when(deadline)}</time>. Without the signal,
          the node fails.
        </p>
      )}
      {form.fields}
      <div className="row wrap">
        <Button variant="primary" disabled={action.isBusy} onClick={submit}>
          Send signal
        </Button>
        <span role="status" className="muted small">
          {sent && (sent === "new" ? "Sent." : "The earlier try had arrived, so this one was not used.")}
        </span>
      </div>
      {action.error && <Notice>{action.error.message}</Notice>}
    </section>
  );
}
