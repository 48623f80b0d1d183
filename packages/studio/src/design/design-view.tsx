import type { Catalog, GraphFile, LastRun } from "@graph/server/internal";
import { messageOf } from "@graph/spec/errors";
import { type ReactElement, useMemo, useState } from "react";
import { fileUrl } from "../api/client.ts";
import { refresh, useGet } from "../api/hooks.ts";
import { Canvas } from "../canvas/canvas.tsx";
import type { Selection } from "../canvas/diagram.ts";
import { planDiagram } from "../canvas/plan-diagram.ts";
import { useLeaveGuard } from "../shell/router.ts";
import { IconButton } from "../ui/controls.tsx";
import { Empty, LoadFailure, Loading, Notice } from "../ui/feedback.tsx";
import { createSetting } from "../ui/store.ts";
import { type Problem, useChecked } from "./checking/checker.ts";
import { pathAt } from "./checking/path-at.ts";
import { Checks } from "./checks.tsx";
import { DesignContext } from "./context.ts";
import { dialectOf } from "./dialects/detect.ts";
import type { Change, Dialect } from "./dialects/dialect.ts";
import { Draft } from "./draft.ts";
import { Inspector } from "./inspector.tsx";
import { pathOf, selectionAt, withProblems } from "./marks.ts";
import { Palette } from "./palette.tsx";
import { RunBench, statesOf } from "./run-bench.tsx";
import { useSaving } from "./saving.tsx";
import { SourceEditor, type Spot } from "./source-editor.tsx";
import { Toolbar } from "./toolbar.tsx";
import { useShortcuts } from "./use-shortcuts.ts";
import "./design.css";

const sourceSetting = createSetting("source", "localStorage");
/** From this width on, the source is shown until it is closed. */
const WIDE = 1360;

export function DesignView({ path }: { path: string }): ReactElement {
  const { data, error } = useGet<GraphFile>(fileUrl(path));
  if (data) return <Designer file={data} />;
  return error ? <LoadFailure error={error} retry={refresh} /> : <Loading />;
}

function Designer({ file }: { file: GraphFile }): ReactElement {
  const [draft] = useState(() => new Draft(file.path, { text: file.text, revision: file.revision }));
  const { text, saved, document, isParsed, isTyping, refusal } = draft.store.use();
  const checked = useChecked(text, file);
  const { problems, lastPlan } = checked;
  const saving = useSaving(draft, file, checked);
  const catalog = useGet<Catalog>("api/catalog").data;
  const [selection, setSelection] = useState<Selection>();
  const [spot, setSpot] = useState<Spot>();
  const [record, setRecord] = useState<LastRun>();
  const isUnsaved = text !== saved.text || isTyping;
  useLeaveGuard(isUnsaved);

  const dialect = useMemo(() => dialectOf(document), [document]);
  const drawnPlan = dialect ? undefined : lastPlan;
  const diagram = useMemo(() => {
    if (!dialect) return drawnPlan && planDiagram(drawnPlan);
    const marked = withProblems(dialect, problems);
    const states = record && !isUnsaved ? statesOf(record) : undefined;
    return { ...marked, nodes: marked.nodes.map((node) => ({ ...node, ...states?.get(node.id) })) };
  }, [dialect, drawnPlan, problems, record, isUnsaved]);
  const setting = sourceSetting.use();
  const showsSource = !dialect || !isParsed || (setting ? setting === "shown" : innerWidth >= WIDE);

  /** Typing that is under way is applied first, so the dialect of the last render may be out of date. */
  function current(): Dialect | undefined {
    draft.flush();
    return draft.state.document === document ? dialect : dialectOf(draft.state.document);
  }
  function select(next: Selection): void {
    const now = current();
    setSelection(next);
    if (next && now) setSpot(draft.state.document?.locate(pathOf(now, next), { key: true }));
  }
  function apply(make: (dialect: Dialect) => Change): void {
    const now = current();
    try {
      const change = now && make(now);
      if (change && draft.edit(change.edits)) select(change.select);
    } catch (error) {
      draft.refuse(messageOf(error));
    }
  }
  function remove(): void {
    if (selection)
      apply((now) => (selection.type === "node" ? now.remove(selection.id) : now.disconnect(selection.id)));
  }
  function showProblem({ path, line, column, file: where }: Problem): void {
    const at = dialect && selectionAt(dialect, path);
    setSelection(at);
    if (where === file.path) setSpot({ line, column, takesFocus: !at });
  }
  function followCursor(cursor: Spot): void {
    if (dialect && document && isParsed && !isTyping)
      setSelection(selectionAt(dialect, pathAt(document, cursor)));
  }
  useShortcuts({ save: saving.save, undo: () => draft.undo(), redo: () => draft.redo(), remove });

  const toggle = (): void => sourceSetting.set(showsSource ? "hidden" : "shown");
  return (
    <DesignContext value={{ draft, problems, catalog, select }}>
      <div className="design">
        <Toolbar
          {...{ draft, saving, isUnsaved }}
          id={file.id}
          source={dialect && { isShown: showsSource, toggle }}
        />
        <div className="design-panes">
          {dialect && <Palette dialect={dialect} onAdd={(kind) => apply((now) => now.add(kind))} />}
          <div className="design-middle">
            <div className="design-views">
              <div className="design-canvas">
                {diagram?.nodes.length ? (
                  <Canvas
                    diagram={diagram}
                    selection={selection}
                    onSelect={select}
                    onConnect={dialect && ((...wire) => apply((now) => now.connect(...wire)))}
                  />
                ) : dialect ? (
                  <Empty icon="graph" title="No nodes yet">
                    Add one from the palette. Then drag from the dot under a node to the one that comes next.
                  </Empty>
                ) : checked.text === undefined && !checked.failure ? (
                  <Loading />
                ) : (
                  <Empty icon="alert" title="Nothing to draw yet">
                    The diagram appears once the errors in the source are fixed.
                  </Empty>
                )}
                <div className="design-notices stack">
                  {diagram && (dialect ? !isParsed : !checked.plan) && (
                    <Notice tone="warn">The source has an error. This is the graph from before it.</Notice>
                  )}
                  {refusal && (
                    <Notice>
                      <div className="row">
                        <span className="grow">{refusal}</span>
                        <IconButton
                          isHarmless
                          icon="close"
                          label="Dismiss"
                          onClick={() => draft.refuse(undefined)}
                        />
                      </div>
                    </Notice>
                  )}
                </div>
              </div>
              {showsSource && (
                <SourceEditor {...{ draft, checked, spot }} file={file.path} onCursor={followCursor} />
              )}
            </div>
            <Checks file={file.path} checked={checked} onShow={showProblem} />
          </div>
          {dialect && (
            <div className="design-side">
              <Inspector dialect={dialect} selection={selection} onRemove={remove} />
              {dialect.name === "loop-designer" && (
                <RunBench file={file} save={saving.save} onRecord={setRecord} {...{ isUnsaved, record }} />
              )}
            </div>
          )}
        </div>
      </div>
      {saving.dialog}
    </DesignContext>
  );
}
