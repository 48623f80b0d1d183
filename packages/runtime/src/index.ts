export { GraphError, type Json, type JsonObject, type JsonSchema } from "@graph/spec/plan";
export * from "./extensions/provider.ts";
