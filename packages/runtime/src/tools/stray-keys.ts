import { GraphError } from "@graph/spec/errors";
import type { AiSdkTool, Tool } from "../extensions/tool.ts";
import { type GivenTool, isAiSdkTool } from "./given.ts";

// A tool may have fields of its own, so only those that plainly ask for a safeguard are refused.

const APPROVAL_KEYS = [
  "approve",
  "needsApproval",
  "needs_approval",
  "requireApproval",
  "require_approval",
  "requiresApproval",
  "requires_approval",
];
const SCHEMA_KEYS = ["inputSchema", "input_schema", "parameters", "schema"];

function asksForApproval(tool: object, key: string): boolean {
  const value: unknown = Reflect.get(tool, key);
  // A class may well have a method that approves something.
  if (typeof value === "function") return key !== "approve" || tool.constructor === Object;
  return value === true || (typeof value === "string" && value !== "");
}

function holdsSchema(tool: object, key: string): boolean {
  const value: unknown = Reflect.get(tool, key);
  if (Object(value) !== value) return false;
  const marks = ["~standard", "jsonSchema", "properties"];
  if (key.startsWith("input") || Object(value).type === "object") return true;
  return marks.some((mark) => mark in Object(value));
}

/** Throws if the tool would run unasked or unchecked, though its author wrote otherwise. */
export function refuseStrayKeys(name: string, tool: Tool): void {
  const refuse = (key: string, advice: string): GraphError =>
    new GraphError("invalid-tool", `The tool "${name}" has "${key}", which Graph does not read. ${advice}`);
  const approval = APPROVAL_KEYS.find((key) => asksForApproval(tool, key));
  if (approval) {
    const [alias] = name.split(".");
    throw refuse(approval, `Remove it, and write "approve: true" in the graph, under "tools.${alias}".`);
  }
  const schema = tool.input ? undefined : SCHEMA_KEYS.find((key) => holdsSchema(tool, key));
  if (schema) throw refuse(schema, 'Name it "input", so that the arguments are checked.');
}

function faultOf(tool: AiSdkTool): string | undefined {
  const { type, execute, inputSchema, contextSchema, replay } = tool as AiSdkTool & Record<string, unknown>;
  if (typeof execute !== "function") {
    return String(type).startsWith("provider")
      ? `is one that its vendor runs. Ask for it in the "options" of the graph's model.`
      : 'has no "execute". Give it one, or use a "human" node if a person gives the result.';
  }
  if (!inputSchema) return 'has no "inputSchema", so its arguments would not be checked. Give it one.';
  if (contextSchema) return `has a "contextSchema", but its context here is Graph's. Remove that.`;
  if (replay === "never")
    return 'has replay: "never", but a call that a crash cuts off is made again. Make that safe with context.key, and remove "replay".';
  const approval = APPROVAL_KEYS.find((key) => key !== "needsApproval" && asksForApproval(tool, key));
  return approval && `has "${approval}", which Graph does not read. Name it "needsApproval".`;
}

/** As `refuseStrayKeys`, for a tool of either kind. */
export function refuseUnusable(name: string, tool: GivenTool): void {
  if (!isAiSdkTool(tool)) refuseStrayKeys(name, tool);
  const fault = isAiSdkTool(tool) && faultOf(tool);
  if (fault) throw new GraphError("invalid-tool", `The tool "${name}" ${fault}`);
}
