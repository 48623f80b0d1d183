import type { ErrorInfo, HeardRun, JournalEvent } from "@graph/runtime";
import { context, isSpanContextValid, type SpanContext, trace } from "@opentelemetry/api";
import { CallSpans } from "./calls.ts";
import { workflow } from "./conventions.ts";
import { OpenSpan, type Settings } from "./open-span.ts";

interface Visit {
  path: string;
  /** Undefined while only events of its children have been seen, as after a resume. */
  task: number | undefined;
  open: OpenSpan;
  calls: CallSpans;
}

/** The run keeps the ids of its first span under this name, as a W3C traceparent. */
const NOTE = "traceparent";

function firstSpanOf(run: HeardRun): SpanContext | undefined {
  const [, traceId = "", spanId = "", flags = ""] = run.noted(NOTE)?.split("-") ?? [];
  const first = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
  return isSpanContextValid(first) ? first : undefined;
}

/** The spans of one run, from its start or a resume until it pauses or ends. */
export class RunSpans {
  /** The time of its latest event. */
  at: number;
  readonly #settings: Settings;
  readonly #id: string;
  readonly #thread: string | undefined;
  readonly #root: OpenSpan;
  readonly #byTask = new Map<number, Visit>();
  readonly #byPath = new Map<string, Visit>();

  constructor(run: HeardRun, { at, event }: JournalEvent, settings: Settings) {
    this.at = at;
    this.#settings = settings;
    this.#id = run.id;
    this.#thread = run.thread;
    const first = firstSpanOf(run);
    // If the caller has no active span, a resumed run goes on in the trace that it began in.
    const within =
      first && !trace.getActiveSpan() ? trace.setSpanContext(context.active(), first) : context.active();
    const { name, attributes } = workflow(run.graph, run.thread);
    const own = { "graph.run.id": run.id, "graph.run.resumed": event !== "run_start" };
    const options = {
      startTime: at,
      attributes: { ...attributes, ...own },
      links: first && [{ context: first }],
    };
    const span = settings.tracer.startSpan(name, options, within);
    this.#root = new OpenSpan(span, within, settings);
    const { traceId, spanId, traceFlags } = span.spanContext();
    if (!first && isSpanContextValid(span.spanContext()))
      run.note(NOTE, `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`);
  }

  onEvent(event: JournalEvent): void {
    this.at = event.at;
    switch (event.event) {
      case "run_start":
        this.#root.span.setAttributes(this.#content("graph.input", event.input));
        break;
      case "start":
        this.#visit(event).open.span.setAttribute("graph.node.visit", event.visit);
        break;
      case "result": {
        const { span } = this.#visit(event).open;
        span.setAttributes(this.#content("graph.result", event.value));
        if (event.signal !== undefined) span.addEvent("signal", event.at);
        break;
      }
      case "receiving":
        this.#visit(event)
          .open.span.setAttribute("graph.signal.name", event.signal)
          .addEvent("receiving", event.at);
        break;
      case "wait":
      case "answer":
        this.#visit(event).open.span.addEvent(event.event, { "graph.wait.id": event.id }, event.at);
        break;
      case "failure":
        this.#end(this.#visit(event), "failed", event.error);
        break;
      case "done":
        this.#byTask.get(event.task)?.open.span.setAttributes({ "graph.node.choice": event.choice });
        this.#end(this.#byTask.get(event.task), "ok");
        break;
      case "skipped":
      case "aborted":
        this.#end(this.#byTask.get(event.task), event.event);
        break;
      case "prompt":
      case "model_call":
      case "model_reply":
      case "model_error":
      case "tool_call":
      case "tool_result":
        this.#visit(event).calls.onEvent(event);
    }
  }

  close(status: string, error?: ErrorInfo): void {
    const left = status === "paused" || status === "interrupted" ? status : "aborted";
    for (const visit of new Set([...this.#byTask.values(), ...this.#byPath.values()])) this.#end(visit, left);
    this.#root.end(this.at, { "graph.status": status }, status === "failed" ? error : undefined);
  }

  #content(name: string, value: unknown): Record<string, string> {
    return this.#settings.captureContent ? { [name]: JSON.stringify(value) } : {};
  }

  /** After a resume, a visit that was in progress has no `start`, so any event begins its span. */
  #visit({ node, task }: { node: string; task: number }): Visit {
    const unclaimed = this.#byPath.get(node);
    const visit =
      this.#byTask.get(task) ?? (unclaimed && unclaimed.task === undefined ? unclaimed : this.#open(node));
    visit.task = task;
    this.#byTask.set(task, visit);
    return visit;
  }

  #open(path: string): Visit {
    const above = path.slice(0, Math.max(path.lastIndexOf("/"), 0));
    const parent = above === "" ? this.#root : (this.#byPath.get(above) ?? this.#open(above)).open;
    // Back ends group spans by name, so the items of a map share one.
    const name = `node ${path.replace(/\/\d+(?=\/|$)/g, "/each")}`;
    const attributes = { "graph.run.id": this.#id, "graph.node.path": path };
    const span = this.#settings.tracer.startSpan(name, { startTime: this.at, attributes }, parent.context);
    const open = new OpenSpan(span, parent.context, this.#settings, parent);
    const visit = { path, task: undefined, open, calls: new CallSpans(open, this.#settings, this.#thread) };
    this.#byPath.set(path, visit);
    return visit;
  }

  #end(visit: Visit | undefined, status: string, error?: ErrorInfo): void {
    if (!visit) return;
    if (visit.task !== undefined) this.#byTask.delete(visit.task);
    if (this.#byPath.get(visit.path) === visit) this.#byPath.delete(visit.path);
    visit.calls.endAll(this.at, status === "paused" || status === "interrupted" ? status : "aborted");
    visit.open.end(this.at, { "graph.status": status }, error);
  }
}
