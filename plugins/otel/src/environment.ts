import type { Listener } from "@graph/runtime";
import type { SpanExporter } from "@opentelemetry/sdk-trace-base";
import { otel } from "./listener.ts";

export interface Exporting {
  listener: Listener;
  /** Sends what is left. It never rejects. */
  close(): Promise<void>;
}

/** A fast run makes more spans in one turn than the SDK's 2,048. This many can still be sent at once on closing. */
const QUEUE_SIZE = 15_000;

const variable = (name: string): string | undefined => process.env[`OTEL_${name}`]?.trim() || undefined;
const otlpVariable = (name: string): string | undefined =>
  variable(`EXPORTER_OTLP_TRACES_${name}`) ?? variable(`EXPORTER_OTLP_${name}`);

/** A listener with an SDK of its own, set up by the standard OTEL_* variables. Undefined unless they ask for traces. */
export async function otelFromEnv(
  onWarning: (message: string) => void = () => {},
): Promise<Exporting | undefined> {
  if (variable("SDK_DISABLED")?.toLowerCase() === "true") return undefined;
  const names = (variable("TRACES_EXPORTER") ?? (otlpVariable("ENDPOINT") ? "otlp" : "none")).toLowerCase();
  const exporters: SpanExporter[] = [];
  for (const name of new Set(names.split(/\s*,\s*/))) {
    const exporter = name === "none" ? undefined : await exporterOf(name);
    if (typeof exporter === "string") onWarning(`No traces are sent: ${exporter}`);
    else if (exporter) exporters.push(withWarnings(exporter, onWarning));
  }
  if (exporters.length === 0) return undefined;

  const [{ BasicTracerProvider, BatchSpanProcessor }, resources] = await Promise.all([
    import("@opentelemetry/sdk-trace-base"),
    import("@opentelemetry/resources"),
  ]);
  const batching = variable("BSP_MAX_QUEUE_SIZE") ? {} : { maxQueueSize: QUEUE_SIZE };
  const tracerProvider = new BasicTracerProvider({
    resource: resources
      .defaultResource()
      .merge(resources.resourceFromAttributes({ "service.name": "graph" }))
      .merge(resources.detectResources({ detectors: [resources.envDetector] })),
    spanProcessors: exporters.map((exporter) => new BatchSpanProcessor(exporter, { ...batching })),
  });
  const listener = otel({ tracerProvider });
  return {
    listener,
    close() {
      listener.end();
      return tracerProvider.shutdown().catch(() => {});
    },
  };
}

/** The exporter, or a sentence that says why there is none. */
async function exporterOf(name: string): Promise<SpanExporter | string> {
  if (name === "console") return toStderr;
  if (name !== "otlp") return `OTEL_TRACES_EXPORTER may be otlp, console or none, and not "${name}".`;
  const endpoint = otlpVariable("ENDPOINT");
  // The SDK would send to its default address instead. The value is not quoted, since it may hold a password.
  if (endpoint !== undefined && !(/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint)))
    return "the OTLP endpoint must be a URL, such as http://localhost:4318.";
  const protocol = otlpVariable("PROTOCOL") ?? "http/protobuf";
  if (protocol === "http/protobuf")
    return new (await import("@opentelemetry/exporter-trace-otlp-proto")).OTLPTraceExporter();
  if (protocol === "http/json")
    return new (await import("@opentelemetry/exporter-trace-otlp-http")).OTLPTraceExporter();
  return `the OTLP protocol may be http/protobuf or http/json, and not "${protocol}". Collectors take those on port 4318.`;
}

/** In place of the SDK's console exporter, which prints on stdout, among the results. */
const toStderr: SpanExporter = {
  export(spans, done) {
    for (const span of spans) {
      const { name, parentSpanContext: parent, startTime, duration, status, attributes } = span;
      const shown = {
        name,
        ...span.spanContext(),
        parentSpanId: parent?.spanId,
        startTime,
        duration,
        status,
        attributes,
      };
      process.stderr.write(`${JSON.stringify(shown)}\n`);
    }
    done({ code: 0 });
  },
  shutdown: async () => {},
};

/** The SDK drops spans in silence. This says so, once for each spell of failures. */
function withWarnings(exporter: SpanExporter, onWarning: (message: string) => void): SpanExporter {
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { code, message } = (result.error ?? {}) as NodeJS.ErrnoException;
        if (result.code !== 0 && !isFailing)
          onWarning(`Spans could not be sent to the OTLP endpoint, and are lost: ${message || code}.`);
        isFailing = result.code !== 0;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
