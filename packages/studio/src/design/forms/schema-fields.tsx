import { type DocumentPath, graphJsonSchema, type JsonSchema } from "@graph/spec";
import { isObject, toText } from "@graph/spec/json";
import { type ReactElement, type ReactNode, useState } from "react";
import { useDesign } from "../context.ts";
import { listOf } from "../dialects/dialect.ts";
import { CHOICE_KEYS, ownKeys, withTargets } from "../dialects/wiring.ts";
import * as codecs from "./codecs.ts";
import { Fold, Pairs } from "./groups.tsx";
import { PickField, SelectField, TextField } from "./inputs.tsx";

// The controls come from the format's own schema, so a new key has one without a change here.

export type Schemas = Record<string, JsonSchema>;
export const FILE_KEYS = graphJsonSchema().properties as Schemas;

const LONG_TEXT: Record<string, number> = { prompt: 5, system: 2, description: 2, stdin: 2, fail: 2 };
const TYPES = ["string", "number", "integer", "boolean", "object", "any", "[string]", "low|medium|high"];
const LABELS: Record<string, string> = {
  run: "Function",
  with: "Arguments",
  set: "Set state",
  mcp: "MCP server",
  base_url: "Base URL",
  ok_codes: "Exit codes",
  vars: "Variables",
  env: "Environment",
  cwd: "Folder",
  stdin: "Standard input",
};

const labelOf = (key: string): string =>
  LABELS[key] ?? key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

interface KeyProps {
  /** Of the map that has the key. */
  at: DocumentPath;
  name: string;
  schema: JsonSchema;
}

export function KeyField({ at, name, schema }: KeyProps): ReactElement {
  const { draft, catalog } = useDesign();
  const path = [...at, name];
  const value = draft.get(path);
  const field = {
    path,
    label: at[0] === "defaults" && name === "model" ? "Default model" : labelOf(name),
    hint: schema.description?.replaceAll("`", ""),
  };
  const isInNode = at[0] === "nodes" || at[0] === "finally";
  const isNodeKey = isInNode || at[0] === "defaults";
  const inherited = (isInNode && toText(draft.get(["defaults", name]))) || undefined;
  const declared = (key: string): string[] => ownKeys(draft.get([key]));
  const tools = [...declared("tools"), ...(catalog?.tools ?? []).map((tool) => tool.name)];
  const states = declared("state").map((key) => key.replace(/\?$/, ""));

  if (isInNode && CHOICE_KEYS.includes(name))
    return (
      <SelectField {...field} unset={inherited ?? "None"} options={ownKeys(draft.get([...at, "next"]))} />
    );
  if (name === "history") return <SelectField {...field} unset={inherited ?? "None"} options={states} />;
  if (name === "tool") return <TextField {...field} suggestions={tools} />;
  if (name === "model" && isNodeKey)
    return (
      <TextField
        {...field}
        placeholder={inherited}
        suggestions={[...declared("models"), ...(catalog?.models ?? [])]}
      />
    );

  const options = {
    tools,
    writes: states,
    share: states,
    reset: declared("nodes"),
    start: declared("nodes"),
  }[name];
  if (options) {
    const onChange = (picked: string[]): unknown =>
      draft.set(path, picked.length > 0 ? withTargets(value, picked) : undefined);
    return <PickField {...field} {...{ options, onChange }} picked={listOf(value).map(toText)} />;
  }
  if (["input", "output", "form", "state"].includes(name))
    return (
      <Pairs {...field} noun="field" seed="string">
        {(inner, key) => (
          <TextField
            path={inner}
            label={`Type of ${key}`}
            codec={codecs.kept(codecs.loose)}
            suggestions={TYPES}
          />
        )}
      </Pairs>
    );
  if (["with", "set", "env", "vars"].includes(name) && (value === undefined || isObject(value)))
    return (
      <Pairs {...field} noun={name === "set" ? "write" : name === "with" ? "argument" : "variable"} seed="">
        {(inner, key) => (
          <TextField path={inner} label={`Value of ${key}`} rows={1} codec={codecs.kept(codecs.loose)} />
        )}
      </Pairs>
    );

  const variants = (schema.anyOf as JsonSchema[] | undefined) ?? [schema];
  const oneALine = { ...field, hint: `${field.hint ?? ""} One a line.` };
  if (name === "command" && schema.type === "array")
    return <TextField {...oneALine} rows={3} codec={codecs.lines(codecs.argument)} />;
  if (name !== "over" && variants.some(({ type }) => type === "array"))
    return <TextField {...oneALine} rows={1} codec={codecs.lines(codecs.loose)} />;
  if (schema.enum) return <SelectField {...field} unset={inherited ?? "Default"} options={schema.enum} />;
  if (schema.type === "boolean")
    return <SelectField {...field} unset={inherited ?? "Default"} options={[true, false]} />;
  if (schema.type === "number" || schema.type === "integer")
    return <TextField {...field} placeholder={inherited} codec={codecs.number} />;
  if (schema.type === "string" || name === "name" || name === "title")
    return <TextField {...field} placeholder={inherited} rows={LONG_TEXT[name]} />;
  const isLong = schema.type === "object" || name === "value";
  return <TextField {...field} placeholder={inherited} codec={codecs.loose} rows={isLong ? 2 : undefined} />;
}

interface KeysProps {
  at: DocumentPath;
  schemas: Schemas;
  /** Shown even if the file lacks them. */
  usual: readonly string[];
  more?: string;
  /** Goes between the keys that are shown and those that are folded away. */
  children?: ReactNode;
}

/** The usual keys and those in use, with the others a click away. */
export function KeyFields({ at, schemas, usual, more = "More settings", children }: KeysProps): ReactElement {
  const { draft } = useDesign();
  // Fixed at first, so that a control does not move while it is typed in.
  const [inUse] = useState(() => [...usual, ...ownKeys(draft.get(at))]);
  const shown = [...new Set(inUse)].filter((name) => Object.hasOwn(schemas, name));
  const fields = (names: string[]): ReactElement[] =>
    names.map((name) => <KeyField key={name} at={at} name={name} schema={schemas[name] as JsonSchema} />);
  const rest = Object.keys(schemas).filter((name) => !shown.includes(name));
  return (
    <>
      {fields(shown)}
      {children}
      {rest.length > 0 && <Fold label={more}>{fields(rest)}</Fold>}
    </>
  );
}
