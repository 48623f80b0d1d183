import { type DocumentPath, graphJsonSchema, type JsonSchema } from "@graph/spec";
import { getOwn, isObject, toText } from "@graph/spec/json";
import { type ReactElement, type ReactNode, useState } from "react";
import { nodeTypeNamed } from "../../node-types.ts";
import { Button } from "../../ui/controls.tsx";
import { isWithin } from "../checking/path-at.ts";
import { useDesign } from "../context.ts";
import { listOf, objectOf } from "../dialects/dialect.ts";
import { defaultStart, namesAt } from "../dialects/names.ts";
import { CHOICE_KEYS, withTargets } from "../dialects/wiring.ts";
import * as codecs from "./codecs.ts";
import { Fold, Pairs } from "./groups.tsx";
import { PickField, SelectField, TextField } from "./inputs.tsx";
import { ValueField } from "./value-field.tsx";

// The controls come from the format's own schema, so a new key has one without a change here.

export type Schemas = Record<string, JsonSchema>;
export const FILE_KEYS = graphJsonSchema().properties as Schemas;

const LONG_TEXT: Record<string, number> = {
  prompt: 5,
  system: 2,
  description: 2,
  instructions: 2,
  stdin: 2,
  fail: 2,
};
const TYPES = [
  "string",
  "number",
  "integer",
  "boolean",
  "object",
  "media",
  "any",
  "[string]",
  "[media]",
  "low|medium|high",
];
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
  when: "Only when",
  max_chars: "Max characters",
  min_ok: "Fewest successes",
};

const labelOf = (key: string): string =>
  LABELS[key] ?? key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

interface KeyProps {
  /** Of the map that has the key. */
  at: DocumentPath;
  name: string;
  schema: JsonSchema;
}

/** For these keys, to have no entries is not the same as to be absent. */
const EMPTY_MEANS_NONE = ["input", "output", "form", "only", "tools"];

export function KeyField(props: KeyProps): ReactElement {
  const { draft } = useDesign();
  const { at, name, schema } = props;
  const path = [...at, name];
  const keepsEmpty =
    (EMPTY_MEANS_NONE.includes(name) && (name !== "tools" || at.length > 0)) ||
    // A child that is given no arguments gets this graph's input.
    (name === "with" && schema.anyOf !== undefined) ||
    (isNodeAt(at) &&
      ["set", "env", "reset", "writes"].includes(name) &&
      draft.get(["defaults", name]) !== undefined);
  const control = <KeyControl {...props} keepsEmpty={keepsEmpty} />;
  if (!keepsEmpty) return control;
  return (
    <div className="design-group">
      {control}
      {["{}", "[]"].includes(JSON.stringify(draft.get(path))) && (
        <p className="design-aside muted small">
          Set to none.
          <Button
            variant="ghost"
            aria-label={`Use the default ${labelOf(name).toLowerCase()}`}
            onClick={() => draft.set(path, undefined)}
          >
            Use the default
          </Button>
        </p>
      )}
    </div>
  );
}

const isNodeAt = ([section]: DocumentPath): boolean => section === "nodes" || section === "finally";

function KeyControl({ at, name, schema, keepsEmpty }: KeyProps & { keepsEmpty: boolean }): ReactElement {
  const { draft, catalog } = useDesign();
  const path = [...at, name];
  const value = draft.get(path);
  const field = {
    path,
    label: at[0] === "defaults" && name === "model" ? "Default model" : labelOf(name),
    hint: schema.description?.replaceAll("`", ""),
  };
  const isInNode = isNodeAt(at);
  const isNodeKey = isInNode || at[0] === "defaults";
  const inherited = (isInNode && toText(draft.get(["defaults", name]))) || undefined;
  const declared = (key: string): string[] => namesAt(draft.state.document, [key]);
  const tools = [...declared("tools"), ...(catalog?.tools ?? []).map((tool) => tool.name)];
  const states = declared("state").map((key) => key.replace(/\?$/, ""));

  if (isInNode && CHOICE_KEYS.includes(name))
    return (
      <SelectField
        {...field}
        unset={inherited ?? "None"}
        options={namesAt(draft.state.document, [...at, "next"])}
      />
    );
  if (name === "history") return <SelectField {...field} unset={inherited ?? "None"} options={states} />;
  if (name === "tool") return <TextField {...field} suggestions={tools} />;
  if (name === "model" && isNodeKey) {
    const written = objectOf(draft.get(at));
    const kind = nodeTypeNamed(written.type)?.modelKind?.(written);
    const listed = kind === undefined ? catalog?.models : getOwn(catalog?.mediaModels, kind);
    return (
      <TextField
        {...field}
        placeholder={kind === undefined ? inherited : undefined}
        suggestions={[...declared("models"), ...(listed ?? [])]}
      />
    );
  }
  if (name === "audio" && isInNode) {
    const inputs = Object.entries(objectOf(draft.get(["input"])));
    const recordings = inputs.flatMap(([key, type]) =>
      (isObject(type) ? type.type : type) === "media" ? `{{ input.${key.replace(/\?$/, "")} }}` : [],
    );
    return <TextField {...field} suggestions={[...recordings, "{{ previous }}"]} />;
  }

  const options = {
    tools,
    writes: states,
    share: states,
    reset: declared("nodes"),
    start: declared("nodes"),
  }[name];
  if (options) {
    const onChange = (picked: string[]): unknown =>
      draft.set(path, picked.length > 0 || keepsEmpty ? withTargets(value, picked) : undefined);
    return (
      <PickField
        {...field}
        {...{ options, onChange }}
        picked={listOf(value ?? (name === "start" ? defaultStart(options) : [])).map(toText)}
      />
    );
  }
  if (["input", "output", "form", "state"].includes(name))
    return (
      <Pairs {...field} noun="field" seed="string" keepsEmpty={keepsEmpty}>
        {(inner, key) => (
          <TextField
            path={inner}
            label={`Type of ${key}`}
            codec={codecs.kept(codecs.data)}
            suggestions={TYPES}
          />
        )}
      </Pairs>
    );
  if (["with", "set", "env", "vars"].includes(name) && (value === undefined || isObject(value)))
    return (
      <Pairs
        {...field}
        noun={name === "set" ? "write" : name === "with" ? "argument" : "variable"}
        seed=""
        keepsEmpty={keepsEmpty}
      >
        {(inner, key) =>
          name === "env" ? (
            <TextField path={inner} label={`Value of ${key}`} rows={1} codec={codecs.kept(codecs.text)} />
          ) : (
            <ValueField path={inner} label={`Value of ${key}`} rows={1} codec={codecs.kept(codecs.value)} />
          )
        }
      </Pairs>
    );

  const variants = (schema.anyOf as JsonSchema[] | undefined) ?? [schema];
  const oneALine = { ...field, hint: `${field.hint ?? ""} One a line.` };
  if (["value", "over", "with", "approve"].includes(name))
    return <ValueField {...field} rows={name === "value" ? 2 : undefined} />;
  if (name === "examples") {
    const placeholder = "{ prompt: 2 + 2, answer: 4 }";
    return <TextField {...oneALine} {...{ placeholder }} codec={codecs.lines(codecs.data)} rows={5} />;
  }
  const list = variants.find(({ type }) => type === "array");
  if (list) {
    const isNumeric = ["number", "integer"].includes(String((list.items as JsonSchema | undefined)?.type));
    const codec = codecs.lines(isNumeric ? codecs.number : codecs.word);
    return (
      <TextField
        {...oneALine}
        rows={name === "command" ? 3 : 1}
        codec={keepsEmpty ? codecs.kept(codec, []) : codec}
      />
    );
  }
  if (schema.enum) return <SelectField {...field} unset={inherited ?? "Default"} options={schema.enum} />;
  if (schema.type === "boolean")
    return <SelectField {...field} unset={inherited ?? "Default"} options={[true, false]} />;
  if (schema.type === "number" || schema.type === "integer")
    return <TextField {...field} placeholder={inherited} codec={codecs.number} />;
  if (schema.type === "string" || name === "when" || name === "name" || name === "title")
    return <TextField {...field} placeholder={inherited} rows={LONG_TEXT[name]} />;
  return (
    <TextField
      {...field}
      placeholder={inherited}
      codec={codecs.data}
      rows={schema.type === "object" ? 2 : undefined}
    />
  );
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
  const { draft, wanted } = useDesign();
  // Fixed at first, so that a control does not move while it is typed in.
  const [inUse] = useState(() => [
    ...usual,
    ...Object.keys(objectOf(draft.get(at))),
    ...wanted.filter((path) => isWithin(path, at)).map((path) => String(path[at.length])),
  ]);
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
