import type { Components, FileRow } from "@graph/server/internal";
import type { ReactElement } from "react";
import { activateGraph } from "../api/activate.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/hooks.ts";
import { Field } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { followActive } from "./conversation.ts";

interface ComponentsFormProps {
  components: Components;
  files: FileRow[];
  /** The graph that answers, if the loop is a graph. */
  active: FileRow | undefined;
}

const activate = (what: Record<string, string>): Promise<unknown> =>
  api("POST", "api/components/activate", what);

/** What answers the next message: a graph or a built-in loop, and Loop Designer's components. */
export function ComponentsForm({ components, files, active }: ComponentsFormProps): ReactElement {
  const action = useAction();
  const { loop, ...slots } = components.slots;
  const builtIn = loop?.available.filter(({ alias }) => alias !== "graph") ?? [];
  const presets = Object.entries(components.presets);
  const fitting = presets.filter(([, wanted]) =>
    Object.entries(slots).every(([slot, each]) => wanted[slot] === each.active),
  );
  const [preset = ""] = fitting.find(([, wanted]) => wanted.loop === loop?.active) ?? fitting[0] ?? [];

  const choose = (value: string): Promise<unknown> =>
    value.startsWith("graph:")
      ? activateGraph(value.slice("graph:".length))
      : activate({ loop: value }).then(followActive);
  const choosePreset = async (name: string): Promise<void> => {
    await activate({ preset: name });
    // A preset has a loop of its own, and whoever chose a graph here means to keep it.
    if (loop?.active === "graph" && components.graphs.active) await activateGraph(components.graphs.active);
  };
  return (
    <section className="stack" aria-label="Components">
      <Field
        label="Answered by"
        hint={active ? undefined : builtIn.find(({ alias }) => alias === loop?.active)?.description}
      >
        {(control) => (
          <select
            {...control}
            value={active ? `graph:${active.id}` : loop?.active}
            onChange={({ target: { value } }) => action.run(() => choose(value))}
          >
            {loop?.active === "graph" && !active && <option value="graph">No graph is active</option>}
            <optgroup label="Graphs">
              {files.map(({ id, path, valid }) => (
                <option key={path} value={`graph:${id}`} disabled={!valid}>
                  {id}
                </option>
              ))}
            </optgroup>
            <optgroup label="Built-in loops">
              {builtIn.map(({ alias }) => (
                <option key={alias}>{alias}</option>
              ))}
            </optgroup>
          </select>
        )}
      </Field>
      {action.error && <Notice>{action.error.message}</Notice>}
      {(!active || active.format === "loop-designer") && (
        <>
          <Field
            label="Preset"
            hint="Sets every slot. The offline preset needs no model, except for a critic or an llm route."
          >
            {(control) => (
              <select
                {...control}
                value={preset}
                onChange={({ target: { value } }) => action.run(() => choosePreset(value))}
              >
                {!preset && <option value="">Custom</option>}
                {presets.map(([name]) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            )}
          </Field>
          <details className="disclosure">
            <summary>Slots</summary>
            <div className="stack">
              {Object.entries(slots).map(([slot, { active: chosen, available }]) => (
                <Field
                  key={slot}
                  label={slot}
                  hint={available.find(({ alias }) => alias === chosen)?.description}
                >
                  {(control) => (
                    <select
                      {...control}
                      value={chosen}
                      onChange={({ target: { value: alias } }) => action.run(() => activate({ slot, alias }))}
                    >
                      {available.map(({ alias }) => (
                        <option key={alias}>{alias}</option>
                      ))}
                    </select>
                  )}
                </Field>
              ))}
            </div>
          </details>
        </>
      )}
    </section>
  );
}
