export { type Exporting, otelFromEnv } from "./environment.ts";
export { type OtelListener, type OtelOptions, otel } from "./listener.ts";
