import type { DocumentPath, Json } from "@graph/spec";
import { isList, isObject, parseExactJson, toText } from "@graph/spec/json";
import { type ReactElement, useState } from "react";
import type { Port } from "../../canvas/diagram.ts";
import { Button, Field } from "../../ui/controls.tsx";
import { useDesign } from "../context.ts";
import { type Dialect, listOf, objectOf, without } from "../dialects/dialect.ts";
import { canRepeat, dataTargets, withOptions } from "../dialects/loop-designer.ts";
import * as codecs from "./codecs.ts";
import { Group } from "./groups.tsx";
import { type FieldProps, PickField, SelectField, TextField, useError } from "./inputs.tsx";
import { marked } from "./reveal.ts";

const POLICIES = ["skip", ...[1, 2, 3, 4, 5].map((count) => `retry(${count})`)];
const DECIDERS = { llm: "llm: the model chooses", manual: "manual: pinned, with no model call" };

export function LoopNodeForm({ id, dialect }: { id: string; dialect: Dialect }): ReactElement {
  const { draft } = useDesign();
  const at = [...dialect.root, "nodes", id];
  const node = objectOf(draft.get(at));
  const config = [...at, "config"];
  const { primitive } = node;
  return (
    <>
      {!dialect.palette.some(({ kind }) => kind === primitive) && (
        <SelectField
          path={[...at, "primitive"]}
          label="Primitive"
          options={dialect.palette.map(({ kind }) => kind)}
        />
      )}
      {primitive === "prompt" && <TextField path={[...config, "text"]} label="Text" rows={4} />}
      {(primitive === "act" || primitive === "research") && (
        <TextField path={[...config, "task"]} label="Task" rows={3} />
      )}
      {primitive === "parallel" && (
        <JsonField
          path={[...at, "branches"]}
          label="Inline branches (JSON)"
          hint="Each is { name, budget, graph }."
          action="Apply branches"
          empty={[]}
        />
      )}
      {primitive === "route" ? (
        <Routing
          at={at}
          targets={dataTargets(listOf(draft.get([...dialect.root, "edges"])).map(objectOf), id)}
        />
      ) : (
        <JsonField path={config} label="Config (JSON)" action="Apply config" empty={{}} />
      )}
      <Wires id={id} dialect={dialect} port="out" label="Next" />
      {canRepeat(node) && <Wires id={id} dialect={dialect} port="repeat" label="Repeat from" />}
      <TextField
        path={[...at, "budget"]}
        label="Budget"
        hint="The units that it reserves."
        codec={codecs.number}
      />
      <SelectField
        path={[...at, "on_failure"]}
        label="On failure"
        unset="abort (default)"
        options={POLICIES}
      />
    </>
  );
}

/** The same as dragging from a port, for the keyboard. */
function Wires({
  id,
  dialect,
  port,
  label,
}: {
  id: string;
  dialect: Dialect;
  port: Port;
  label: string;
}): ReactElement {
  const { draft } = useDesign();
  const { nodes, edges } = dialect.diagram;
  const wires = edges.filter(({ from, kind }) => from === id && (kind === "loop") === (port === "repeat"));
  const rewire = (picked: string[]): void => {
    const gone = wires.find(({ to }) => !picked.includes(to));
    draft.edit(
      (gone ? dialect.disconnect(gone.id) : dialect.connect(id, picked.at(-1) as string, port)).edits,
    );
  };
  const others = nodes.map((node) => node.id).filter((other) => other !== id);
  return (
    <PickField
      path={[""]}
      label={label}
      picked={wires.map(({ to }) => to)}
      options={others}
      onChange={rewire}
    />
  );
}

function Routing({ at, targets }: { at: DocumentPath; targets: string[] }): ReactElement {
  const { draft } = useDesign();
  const path = [...at, "config"];
  const config = objectOf(withOptions(objectOf(draft.get(at)), targets).config);
  const decide = (decider: Json = "llm"): void => {
    const pinned = decider === "manual" ? (config.pinned ?? targets[0]) : undefined;
    draft.set(
      path,
      pinned === undefined ? { ...without(config, "pinned"), decider } : { ...config, decider, pinned },
    );
  };
  return (
    <>
      <SelectField
        path={[...path, "decider"]}
        label="Decider"
        options={Object.keys(DECIDERS)}
        names={DECIDERS}
        via={{ value: config.decider, set: decide }}
      />
      {config.decider === "manual" && (
        <SelectField path={[...path, "pinned"]} label="Pinned" options={targets} />
      )}
      <SelectField
        path={[...path, "fallback"]}
        label="Fallback"
        hint="Taken if the model's answer is unusable."
        unset="None"
        options={targets}
      />
      <Group label="Options" hint="One for each outgoing edge. Say when to take it.">
        {targets.map((target) => (
          <TextField
            key={target}
            path={[...path, "options", target]}
            label={target}
            via={{
              value: draft.get([...path, "options", target]),
              set: (text = "") => {
                const now = objectOf(withOptions(objectOf(draft.get(at)), targets).config);
                const options = { ...objectOf(now.options), [target]: text };
                draft.set(path, { ...now, options }, `${path} ${target}`);
              },
            }}
          />
        ))}
      </Group>
    </>
  );
}

/** JSON is wrong for most of the time that it is typed, so it is applied by a button, or before anything else is done. */
function JsonField({
  path,
  label,
  hint,
  action,
  empty,
}: FieldProps & { action: string; empty: Json }): ReactElement {
  const { draft } = useDesign();
  const shown = JSON.stringify(draft.get(path) ?? empty, null, 2);
  const [typed, setTyped] = useState<string>();
  const held = draft.heldIn({ path });
  const error = useError(path);
  function type(text: string): void {
    setTyped(text);
    const apply = (): void => {
      setTyped(undefined);
      const value: Json = parseExactJson(text, "This field");
      if (!(isList(empty) ? isList(value) : isObject(value)))
        throw new Error(`It must be ${isList(empty) ? "a list" : "an object"}.`);
      draft.set(path, value);
    };
    draft.enter({ path, label, text }, apply, true);
  }
  return (
    <div className="design-group">
      <Field label={label} hint={hint} error={held?.error ?? error}>
        {(control) => (
          <textarea
            {...control}
            className="mono"
            {...marked({ path })}
            data-unapplied={typed === undefined ? undefined : ""}
            spellCheck={false}
            value={typed ?? held?.text ?? shown}
            onChange={({ target }) => type(target.value)}
          />
        )}
      </Field>
      <Button disabled={typed === undefined} onClick={() => draft.flush()}>
        {action}
      </Button>
    </div>
  );
}

export function LoopEdgeForm({ at }: { at: DocumentPath }): ReactElement {
  return toText(useDesign().draft.get([...at, "type"])) === "control" ? (
    <TextField
      path={[...at, "max_passes"]}
      label="Max passes"
      hint="How often a failed verdict may send the run back."
      codec={codecs.number}
    />
  ) : (
    <p className="muted">A data edge: its target runs after its source, and can read what that provides.</p>
  );
}

export function LoopSettings({ root }: { root: DocumentPath }): ReactElement {
  return (
    <>
      <TextField path={[...root, "name"]} label="Name" />
      <TextField path={[...root, "description"]} label="Description" rows={2} />
      <TextField
        path={[...root, "budget"]}
        label="Budget"
        hint="The most units that a run may reserve."
        codec={codecs.number}
      />
      <TextField
        path={[...root, "max_parallel"]}
        label="Max parallel"
        hint="The most branches of one parallel node at work together."
        placeholder="4"
        codec={codecs.number}
      />
    </>
  );
}
