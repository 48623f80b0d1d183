import type { Field } from "@graph/formats/spec/graphforge";
import { GraphError } from "@graph/spec/errors";
import { annotationOf, TYPE_NAMES } from "./annotation.ts";
import type { Layout } from "./layout.ts";
import { PythonModule } from "./module.ts";
import { docstring, identifier, indent, str } from "./syntax.ts";

const IN_CLASS_BODY = [...TYPE_NAMES, "Annotated", "Field", "add", "or_", "append", "add_messages"];

/** Whether the field can be a line of a class. If not, the state is made by a call, which takes any name. */
export const isAttribute = (name: string, isPydantic: boolean): boolean =>
  identifier(name) === name && !(isPydantic && IN_CLASS_BODY.includes(name));

function reducerOf({ reducer }: Field, layout: Layout, module: PythonModule): string | undefined {
  switch (reducer) {
    case "replace":
      return undefined;
    case "messages":
      return module.library("langgraph.graph.message", "add_messages");
    case "append":
      return module.use({ ...layout.support("wiring"), name: "append" });
    case "sum":
      return module.library("operator", "add");
    case "merge":
      return module.library("operator", "or_");
    default:
      return module.use(layout.of("reducer", reducer));
  }
}

function defaultOf({ default: value }: Field): string {
  if (value === undefined) return "...";
  if (value === null) return "default=None";
  if (typeof value === "object") return `default_factory=${Array.isArray(value) ? "list" : "dict"}`;
  return `default=${value === false ? "False" : JSON.stringify(value)}`;
}

/** One field, as a line of a class or as an entry of the call's dictionary. */
export function fieldLine(field: Field, layout: Layout, module: PythonModule, isClass: boolean): string {
  const isPydantic = layout.agent.state.type === "pydantic";
  if (isPydantic && /^(_|model_(config|dump|validate))/.test(field.name))
    throw new GraphError(
      "invalid-name",
      `Pydantic cannot have a field named ${str(field.name)}. Rename it in ${layout.agent.file}, or use "state_type: typeddict".`,
    );
  const { code, hasUnknownPart } = annotationOf(field.pythonType, module);
  const reducer = reducerOf(field, layout, module);
  const type = reducer ? `${module.library("typing", "Annotated")}[${code}, ${reducer}]` : code;
  const value = isPydantic && `${module.library("pydantic", "Field")}(${defaultOf(field)})`;
  const note = hasUnknownPart ? `  # The graph says ${str(field.pythonType)}.` : "";
  if (isClass) return `${field.name}: ${type}${value ? ` = ${value}` : ""}${note}`;
  return `${str(field.name)}: ${value ? `(${type}, ${value})` : type},${note}`;
}

export function stateModule(layout: Layout): PythonModule {
  const { type, fields, sharedFields, isMessagesState } = layout.agent.state;
  const { name } = layout.state;
  const module = new PythonModule(layout.state.module, [name]);
  const isPydantic = type === "pydantic";
  const isClass = fields.every((field) => isAttribute(field.name, isPydantic));
  const shared = sharedFields.length > 0 ? `\n\nShared with sub-agents: ${sharedFields.join(", ")}.` : "";
  const about = docstring(`What each node reads, and returns updates to.${shared}`);
  const lines = (): string => fields.map((field) => fieldLine(field, layout, module, isClass)).join("\n");
  // Pydantic takes only this TypedDict before Python 3.12.
  const typedDict = (): string => module.library("typing_extensions", "TypedDict");

  if (isMessagesState && !isPydantic)
    module.blocks.push(
      `class ${name}(${module.library("langgraph.graph", "MessagesState")}):\n${indent(about)}`,
    );
  else if (isClass) {
    const base = isPydantic ? module.library("pydantic", "BaseModel") : typedDict();
    module.blocks.push(`class ${name}(${base}):\n${indent(`${about}\n\n${lines()}`.trimEnd())}`);
  } else {
    const maker = isPydantic ? module.library("pydantic", "create_model") : typedDict();
    const args = `${str(name)},\n${isPydantic ? "**" : ""}{\n${indent(lines())}\n},`;
    module.blocks.push(`${name} = ${maker}(\n${indent(args)}\n)\n${about}`);
  }
  return module;
}
