import { GraphError } from "@graph/spec/errors";
import type { Tool } from "../extensions/tool.ts";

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
