export type { Agent, Chain, Edge, Field, Model, Node, Retriever, Tool, UserCode } from "./model.ts";
export { readGraphForge } from "./read.ts";
