import "./entry.css";
import type { ErrorInfo, JournalEvent } from "@graph/runtime";
import type { ReactElement, ReactNode } from "react";
import { explainFailure } from "../api/refusals.ts";
import { MediaList } from "../media/media-view.tsx";
import { Notice } from "../ui/feedback.tsx";
import { dollars, duration, when } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { JsonText, Value, Verbatim } from "../ui/value.tsx";
import type { Visit } from "./record.ts";

export function Entry({
  title,
  note,
  children,
}: {
  title: string;
  note?: string;
  children?: ReactNode;
}): ReactElement {
  return (
    <section className="entry">
      <header className="row">
        <h3 className="eyebrow">{title}</h3>
        {note && (
          <span className="muted small grow truncate" title={note}>
            {note}
          </span>
        )}
      </header>
      {children}
    </section>
  );
}

function speakerOf({ model, scripted, isMock }: { model: string; scripted?: number; isMock?: true }): string {
  if (!isMock) return model;
  return scripted === undefined ? "placeholder" : "mock script";
}

export function Failure({ error }: { error: ErrorInfo }): ReactElement {
  return (
    <>
      <Notice>
        {explainFailure(error)} <code>({error.code})</code>
      </Notice>
      {error.stdout && <Verbatim isCode text={error.stdout} />}
      {error.stderr && <Verbatim isCode text={error.stderr} />}
    </>
  );
}

export function Streaming({ visit: { text, reasoning } }: { visit: Visit }): ReactElement {
  return (
    <div className="streaming">
      {reasoning && <p className="muted plain-text">{reasoning}</p>}
      <Markdown text={text} />
    </div>
  );
}

/** With its result, since calls that run together end in any order. */
function ToolCall({
  call,
  visit,
}: {
  call: Extract<JournalEvent, { event: "tool_call" }>;
  visit: Visit;
}): ReactElement {
  const later = visit.events.slice(visit.events.indexOf(call));
  const result = later.filter((each) => each.event === "tool_result").find((each) => each.call === call.call);
  return (
    <Entry title="Tool call" note={call.tool}>
      <JsonText value={call.args} />
      {result?.error && <Notice tone="warn">{result.error.message}</Notice>}
      {result && !result.error && (
        <details className="disclosure">
          <summary>Tool result</summary>
          {typeof result.value === "string" ? (
            <Verbatim isCode text={result.value} />
          ) : (
            <JsonText value={result.value} />
          )}
        </details>
      )}
    </Entry>
  );
}

function Logged({ event, visit }: { event: JournalEvent; visit: Visit }): ReactNode {
  switch (event.event) {
    case "prompt":
      return (
        <>
          {event.system && (
            <Entry title="System">
              <Verbatim text={event.system} />
            </Entry>
          )}
          <Entry title="Prompt" note={event.attachments && `${event.attachments.length} attached`}>
            <Verbatim text={event.text} />
            {/* Stored media has its id in place of an address. No other address is opened. */}
            <MediaList value={event.attachments?.map((each) => "url" in each && { ...each, id: each.url })} />
          </Entry>
        </>
      );
    case "model_reply": {
      const text = event.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
      const title = /\/summary\+\d+$/.test(event.call) ? "Summary of earlier turns" : "Model";
      return (
        <Entry
          title={title}
          note={
            event.isMock
              ? `${speakerOf(event)} · nothing spent`
              : `${event.model} · ${visit.isKept ? "paid by the original" : event.cached ? "from the cache" : dollars(event.cost)}`
          }
        >
          {text !== "" && text !== visit.result && (
            <details className="disclosure">
              <summary>Reply</summary>
              <Verbatim text={text} />
            </details>
          )}
        </Entry>
      );
    }
    case "model_error":
      return (
        <Entry
          title="Model call failed"
          note={
            event.retryInMs === undefined
              ? speakerOf(event)
              : `tried again after ${duration(event.retryInMs)}`
          }
        >
          {event.error.message !== visit.error?.message && <Verbatim text={event.error.message} />}
        </Entry>
      );
    case "tool_call":
      return <ToolCall call={event} visit={visit} />;
    case "done":
      return event.choice !== undefined && <Entry title="Chose" note={event.choice} />;
    case "wait":
      return (
        <Entry title="Asked a person">
          <Verbatim text={event.prompt} />
        </Entry>
      );
    case "receiving":
      return <Entry title="Waited for a signal" note={event.signal} />;
    case "answer":
      return (
        <Entry title="Answer">
          <Value isExact value={event.value} />
        </Entry>
      );
    case "failure":
      return (
        <Entry title="Failure">
          <Failure error={event.error} />
        </Entry>
      );
    case "retry":
      return <Entry title="Retry" note={`attempt ${event.attempt}`} />;
    case "delay":
      return <Entry title="Delay" note={`until ${when(event.until)}`} />;
    case "skipped":
      return <Entry title="Skipped" note={event.reason} />;
    case "result":
      return (
        event.skipped === undefined && (
          <Entry title="Result">
            <Value value={event.value} />
          </Entry>
        )
      );
    default:
      return null;
  }
}

/** All that happened in one visit, in order. */
export function VisitLog({ visit }: { visit: Visit }): ReactElement {
  return (
    <>
      {[...visit.events.entries()].map(([position, event]) => (
        <Logged key={position} event={event} visit={visit} />
      ))}
      {(visit.text || visit.reasoning) && (
        <Entry title="Replying">
          <Streaming visit={visit} />
        </Entry>
      )}
    </>
  );
}
