import type { DocumentPath } from "@graph/spec";
import { type ReactElement, type ReactNode, useEffect, useRef } from "react";
import { type Selection, START } from "../canvas/diagram.ts";
import { KindIcon } from "../canvas/kind-icon.tsx";
import { IconButton } from "../ui/controls.tsx";
import { useDesign } from "./context.ts";
import type { Dialect } from "./dialects/dialect.ts";
import type { Control } from "./draft/version.ts";
import { NameInput } from "./forms/inputs.tsx";
import { LoopEdgeForm, LoopNodeForm, LoopSettings } from "./forms/loop-forms.tsx";
import { reveal } from "./forms/reveal.ts";
import { BoundFields, NodeForm, Settings, TopField } from "./forms/version1-forms.tsx";
import { FailureFields, NextFields } from "./forms/wiring-fields.tsx";
import "./forms/forms.css";

/** A wish to put the focus in a field. */
export interface Target {
  controls: readonly Control[];
  /** Rises with each wish. */
  count: number;
  /** Called if the form has no such field. */
  onMiss(): void;
}

interface InspectorProps {
  dialect: Dialect;
  selection: Selection;
  target?: Target;
  onRemove(): void;
}

/** The form of what is selected, or else of the graph. */
export function Inspector({ dialect, selection, target, onRemove }: InspectorProps): ReactElement {
  const { draft, select } = useDesign();
  const { diagram, root, palette } = dialect;
  const isLoop = dialect.name === "loop-designer";
  const node = selection?.type === "node" ? diagram.nodes.find(({ id }) => id === selection.id) : undefined;
  const edge = selection?.type === "edge" ? diagram.edges.find(({ id }) => id === selection.id) : undefined;
  const buttons = (noun: string): ReactElement => (
    <>
      <IconButton icon="trash" label={`Delete ${noun}`} onClick={onRemove} />
      <IconButton
        isHarmless
        icon="close"
        label="Back to the graph's settings"
        onClick={() => select(undefined)}
      />
    </>
  );

  if (node) {
    const pathOf = (id: string): DocumentPath => [...root, "nodes", id];
    const rename = (to: string): void => {
      if (draft.change((text) => dialect.rename(text, node.id, to), { move: [pathOf(node.id), pathOf(to)] }))
        select({ type: "node", id: to });
    };
    const head = (
      <>
        <KindIcon kind={node.kind} />
        <NameInput
          className="design-id"
          key={node.id}
          path={pathOf(node.id)}
          label="Node id"
          title="Renames it wherever it is used"
          onRename={rename}
        />
        {buttons("node")}
      </>
    );
    return (
      <Panel head={head} target={target} form={`${node.id} ${node.kind}`}>
        <p className="muted small">{palette.find(({ kind }) => kind === node.kind)?.about}</p>
        {isLoop ? <LoopNodeForm id={node.id} dialect={dialect} /> : <NodeForm at={["nodes", node.id]} />}
      </Panel>
    );
  }
  if (edge) {
    const at = dialect.edgePath(edge.id);
    const name = (id: string): string => diagram.nodes.find((each) => each.id === id)?.title ?? id;
    const head = (
      <>
        <h2 className="grow truncate">{`${name(edge.from)} → ${name(edge.to)}`}</h2>
        {buttons("edge")}
      </>
    );
    return (
      <Panel head={head} target={target} form={edge.id}>
        {isLoop ? (
          <LoopEdgeForm at={at} />
        ) : edge.from === START ? (
          <TopField name="start" />
        ) : (
          <>
            <BoundFields bound={dialect.boundOf?.(edge)} />
            <EdgeForm at={at} />
          </>
        )}
      </Panel>
    );
  }
  return (
    <Panel head={<h2>Graph settings</h2>} target={target} form="">
      {isLoop ? <LoopSettings root={root} /> : <Settings />}
    </Panel>
  );
}

function EdgeForm({ at }: { at: DocumentPath }): ReactElement {
  return at[2] === "next" ? (
    <NextFields at={at.slice(0, 2)} />
  ) : (
    <FailureFields at={at.slice(0, 2)} canRoute />
  );
}

function Panel({
  head,
  form,
  target,
  children,
}: {
  head: ReactNode;
  form: string;
  target?: Target;
  children: ReactNode;
}): ReactElement {
  const { isParsed } = useDesign().draft.state;
  const frame = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    if (target && !reveal(frame.current as HTMLElement, target.controls)) target.onMiss();
  }, [target]);
  return (
    <fieldset ref={frame} className="design-inspector" aria-label="Inspector" disabled={!isParsed}>
      <div className="design-head row">{head}</div>
      {/* A form is made anew for each target, so that it unfolds the field. */}
      <div key={`${form} ${target?.count}`} className="design-form stack">
        {children}
      </div>
    </fieldset>
  );
}
