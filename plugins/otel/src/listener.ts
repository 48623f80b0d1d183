import { checkOptions, type Listener } from "@graph/runtime";
import { type TracerProvider, trace } from "@opentelemetry/api";
import { CAPTURE_VARIABLE } from "./conventions.ts";
import { RunSpans } from "./run-spans.ts";

export interface OtelOptions {
  /** Default: the one that is registered globally. */
  tracerProvider?: TracerProvider;
  /**
   * Adds inputs, prompts, replies, tool arguments, results and the text of errors.
   * Default: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, or else off.
   */
  captureContent?: boolean;
}

export type OtelListener = Listener & {
  /** Ends the spans of runs that were stopped midway, as by `runtime.close()`, so that they are exported. */
  end(): void;
};

/** A run whose lease is lost just falls silent. Past this many, the one that began first is taken to be such a run. */
const MOST_OPEN_RUNS = 100_000;

/** For a runtime's `listeners`. */
export function otel(options: OtelOptions = {}): OtelListener {
  checkOptions("otel()", options, ["tracerProvider", "captureContent"]);
  const { tracerProvider = trace.getTracerProvider(), captureContent } = options;
  const settings = {
    tracer: tracerProvider.getTracer("graph"),
    captureContent:
      captureContent ??
      /^(true|span_only|span_and_event)$/i.test(globalThis.process?.env[CAPTURE_VARIABLE] ?? ""),
  };
  const open = new Map<string, RunSpans>();
  const interrupt = (id: string): void => {
    open.get(id)?.close("interrupted");
    open.delete(id);
  };

  const listener: Listener = (event, run) => {
    // Relayed events are of a run on an executor, whose workers make its spans.
    if (run.isRelayed) return;
    if (event.event === "token" || event.event === "tool_progress" || event.event === "warning") return;
    if (event.event === "run_start" || event.event === "run_resume") {
      interrupt(run.id);
      if (open.size >= MOST_OPEN_RUNS) interrupt(open.keys().next().value as string);
      open.set(run.id, new RunSpans(run, event, settings));
    }
    const spans = open.get(run.id);
    spans?.onEvent(event);
    if (event.event !== "run_end" && event.event !== "run_pause") return;
    open.delete(run.id);
    if (event.event === "run_pause") spans?.close("paused");
    else spans?.close(event.status, event.error);
  };
  return Object.assign(listener, {
    end() {
      for (const id of open.keys()) interrupt(id);
    },
  });
}
