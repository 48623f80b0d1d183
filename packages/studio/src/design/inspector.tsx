import type { DocumentPath } from "@graph/spec";
import type { ReactElement, ReactNode } from "react";
import { type Selection, START } from "../canvas/diagram.ts";
import { KindIcon } from "../canvas/kind-icon.tsx";
import { IconButton } from "../ui/controls.tsx";
import { useDesign } from "./context.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { NameInput } from "./forms/inputs.tsx";
import { LoopEdgeForm, LoopNodeForm, LoopSettings } from "./forms/loop-forms.tsx";
import { NodeForm, Settings } from "./forms/version1-forms.tsx";
import { FailureFields, NextFields } from "./forms/wiring-fields.tsx";
import "./forms/forms.css";

interface InspectorProps {
  dialect: Dialect;
  selection: Selection;
  onRemove(): void;
}

/** The form of what is selected, or else of the graph. */
export function Inspector({ dialect, selection, onRemove }: InspectorProps): ReactElement {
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
    const rename = (to: string): void => {
      if (draft.change((text) => dialect.rename(text, node.id, to))) select({ type: "node", id: to });
    };
    const head = (
      <>
        <KindIcon kind={node.kind} />
        <NameInput
          className="design-id"
          aria-label="Node id"
          title="Renames it wherever it is used"
          name={node.id}
          onRename={rename}
        />
        {buttons("node")}
      </>
    );
    return (
      <Panel head={head} form={`${node.id} ${node.kind}`}>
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
      <Panel head={head} form={edge.id}>
        {isLoop ? (
          <LoopEdgeForm at={at} />
        ) : edge.from === START ? (
          <p className="muted">A run begins here.</p>
        ) : (
          <EdgeForm at={at} />
        )}
      </Panel>
    );
  }
  return (
    <Panel head={<h2>Graph settings</h2>} form="">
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
  children,
}: {
  head: ReactNode;
  form: string;
  children: ReactNode;
}): ReactElement {
  const { isParsed } = useDesign().draft.state;
  return (
    <fieldset className="design-inspector" aria-label="Inspector" disabled={!isParsed}>
      <div className="design-head row">{head}</div>
      <div key={form} className="design-form stack">
        {children}
      </div>
    </fieldset>
  );
}
