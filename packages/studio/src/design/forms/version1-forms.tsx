import { type DocumentPath, graphJsonSchema, type JsonSchema } from "@graph/spec";
import { mayBeNote } from "@graph/spec/internal";
import { getOwn, isObject, mapValues, toText } from "@graph/spec/json";
import type { ReactElement } from "react";
import { NODE_TYPES, nodeTypeNamed } from "../../node-types.ts";
import { useDesign } from "../context.ts";
import { objectOf, without } from "../dialects/dialect.ts";
import * as codecs from "./codecs.ts";
import { Fold, Group, Pairs } from "./groups.tsx";
import { SelectField, TextField } from "./inputs.tsx";
import { FILE_KEYS, KeyField, KeyFields, type Schemas } from "./schema-fields.tsx";
import { FailureFields, NextFields, RuleFields } from "./wiring-fields.tsx";

const { node } = graphJsonSchema().definitions as { node: { allOf: { then: { properties: Schemas } }[] } };
const NODE_KEYS = Object.fromEntries(
  node.allOf.map(({ then: { properties } }) => [properties.type?.const, properties]),
) as Record<string, Schemas>;

const omit = (schemas: Schemas, names: readonly string[]): Schemas =>
  Object.fromEntries(Object.entries(schemas).filter(([name]) => !names.includes(name)));
const keysOf = (name: string): Schemas => FILE_KEYS[name]?.properties ?? {};

/** `isInline` is for `each` and `finally`, which have no wires. */
export function NodeForm({ at, isInline = false }: { at: DocumentPath; isInline?: boolean }): ReactElement {
  const { draft } = useDesign();
  const written = objectOf(draft.get(at));
  const type = toText(written.type);
  const schemas = getOwn(NODE_KEYS, type);
  const nodeType = nodeTypeNamed(type);
  if (!schemas || !nodeType) return <TypeField at={at} />;

  const { wires, usual } = nodeType;
  const narrowed = nodeType.narrow?.(written);
  const isWired = !isInline && (wires !== "none" || written.next !== undefined);
  const chooses = isWired && (wires === "choices" || isObject(written.next));
  const lacksHandoff = schemas.handoff !== undefined && written.handoff !== true;
  const decisive = (chooses ? ["handoff", "default", "max_visits", "on_exhausted"] : []).filter(
    (name) => schemas[name] && !(name === "default" && lacksHandoff),
  );
  // A key that cannot apply is shown only so that it can be removed.
  const unfit = [
    ...(chooses ? ["when"] : ["handoff"]),
    ...(lacksHandoff ? ["default"] : []),
    ...(isInline && !schemas.each ? ["min_ok"] : []),
    ...(narrowed?.unfit ?? []),
  ].filter((name) => written[name] === undefined);
  const apart = ["type", "next", "rules", "each", "on_failure", ...decisive, ...unfit];
  const offered = mapValues(omit(schemas, apart), (schema, name) => {
    const options = getOwn(narrowed?.options, name);
    return options ? { ...schema, enum: [...options] } : schema;
  });
  return (
    <KeyFields at={at} schemas={offered} usual={[...usual, ...(narrowed?.usual ?? [])]}>
      {schemas.each && <InlineNode at={[...at, "each"]} label="For each item" />}
      {isWired && <NextFields at={at} />}
      {schemas.rules && <RuleFields at={at} />}
      {decisive.map((name) => (
        <KeyField key={name} at={at} name={name} schema={schemas[name] as JsonSchema} />
      ))}
      <FailureFields at={at} canRoute={!isInline} />
    </KeyFields>
  );
}

/** The keys that the new type also takes are kept. */
function TypeField({ at, unset }: { at: DocumentPath; unset?: string }): ReactElement {
  const { draft } = useDesign();
  const written = objectOf(draft.get(at));
  const retype = (type: string): void => {
    const foreign = Object.keys(written).filter((key) => !mayBeNote(key) && !getOwn(NODE_KEYS[type], key));
    const seed = JSON.stringify(nodeTypeNamed(type)?.seed);
    const start = JSON.parse(at.at(-1) === "each" ? seed.replaceAll("previous", "item") : seed);
    draft.set(at, { type, ...start, ...without(written, "type", ...foreign) });
  };
  return (
    <SelectField
      path={[...at, "type"]}
      label="Type"
      unset={unset}
      options={Object.keys(NODE_TYPES)}
      via={{ value: written.type, set: (type) => (type ? retype(toText(type)) : draft.set(at, undefined)) }}
    />
  );
}

function InlineNode({ at, label, unset }: { at: DocumentPath; label: string; unset?: string }): ReactElement {
  const type = toText(useDesign().draft.get([...at, "type"]));
  return (
    <Group label={label}>
      <div className="stack design-nested">
        <TypeField at={at} unset={unset} />
        {getOwn(NODE_KEYS, type) && <NodeForm key={type} at={at} isInline />}
      </div>
    </Group>
  );
}

/** The bound of the loop that an edge is in. */
export function BoundFields({ bound }: { bound: { node?: string } | undefined }): ReactElement | undefined {
  if (!bound) return undefined;
  const { node: id } = bound;
  const hint =
    id === undefined
      ? "Nothing in this loop can choose to leave it. Add a gate to it, or a choice to one of its nodes."
      : `After that many visits, ${id} takes the choice that leaves the loop.`;
  return (
    <Group label="Bound of this loop" hint={hint}>
      {id !== undefined && (
        <div className="stack">
          {["max_visits", "on_exhausted"].map((name) => (
            <KeyField
              key={name}
              at={["nodes", id]}
              name={name}
              schema={NODE_KEYS.gate?.[name] as JsonSchema}
            />
          ))}
        </div>
      )}
    </Group>
  );
}

export const TopField = ({ name }: { name: string }): ReactElement => (
  <KeyField at={[]} name={name} schema={FILE_KEYS[name] as JsonSchema} />
);

export function Settings(): ReactElement {
  const { draft, catalog, wanted } = useDesign();
  const top = (name: string): ReactElement => <TopField name={name} />;
  const has = (...names: string[]): boolean =>
    names.some((name) => draft.get([name]) !== undefined || wanted.some(([key]) => key === name));
  const toolKeys = (FILE_KEYS.tools?.additionalProperties as JsonSchema | undefined)?.properties ?? {};
  const modelKeys =
    (FILE_KEYS.models?.additionalProperties as { anyOf: JsonSchema[] } | undefined)?.anyOf[1]?.properties ??
    {};
  return (
    <>
      {top("name")}
      {top("description")}
      {top("input")}
      <KeyFields
        at={["defaults"]}
        schemas={keysOf("defaults")}
        usual={["model"]}
        more="More defaults for nodes"
      />
      <Fold label="Limits" startsOpen={has("limits")}>
        <KeyFields at={["limits"]} schemas={keysOf("limits")} usual={["max_cost"]} more="More limits" />
      </Fold>
      <Fold label="State, variables and output" startsOpen={has("state", "vars", "output")}>
        {top("state")}
        {top("vars")}
        {top("output")}
      </Fold>
      <Fold label="Models and tools" startsOpen={has("models", "tools")}>
        <Pairs path={["models"]} label="Models" noun="model" seed="" isTall>
          {(path) =>
            isObject(draft.get(path)) ? (
              <KeyFields at={path} schemas={modelKeys} usual={["provider", "model"]} />
            ) : (
              <TextField
                path={path}
                label="Stands for"
                codec={codecs.kept(codecs.data)}
                suggestions={catalog?.models}
              />
            )
          }
        </Pairs>
        <Pairs path={["tools"]} label="Tools" noun="tool" seed={{}} isTall>
          {(path) => (
            <KeyFields
              at={path}
              schemas={toolKeys}
              usual={
                Object.keys(objectOf(draft.get(path))).length > 0 ? [] : ["run", "plugin", "mcp", "memory"]
              }
            />
          )}
        </Pairs>
      </Fold>
      <Fold label="Start and end" startsOpen={has("finally", "start")}>
        {top("start")}
        <InlineNode at={["finally"]} label="Finally, however the run ends" unset="Nothing" />
      </Fold>
    </>
  );
}
