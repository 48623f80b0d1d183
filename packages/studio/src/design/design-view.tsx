import type { Catalog, GraphFile, LastRun } from "@graph/server/internal";
import { parseDocument } from "@graph/spec";
import { messageOf } from "@graph/spec/errors";
import { isGraphModule } from "@graph/spec/plan";
import { type ReactElement, useMemo, useState } from "react";
import { ApiError, fileUrl } from "../api/client.ts";
import { refresh, useGet } from "../api/hooks.ts";
import { explainRefusal } from "../api/refusals.ts";
import { Canvas } from "../canvas/canvas.tsx";
import type { Port, Selection } from "../canvas/diagram.ts";
import { planDiagram } from "../canvas/plan-diagram.ts";
import { nodeTypeNamed } from "../node-types.ts";
import { Empty, LoadFailure, Loading } from "../ui/feedback.tsx";
import { readKept } from "../ui/kept.ts";
import { createSetting } from "../ui/store.ts";
import { useChecked } from "./checking/checker.ts";
import { pathAt } from "./checking/path-at.ts";
import type { Problem } from "./checking/problem.ts";
import { heldProblem } from "./checking/review.ts";
import { Checks } from "./checks.tsx";
import { CodeView } from "./code-view.tsx";
import { DesignContext, type OpenFile } from "./context.ts";
import { dialectOf } from "./dialects/detect.ts";
import type { Change, Dialect } from "./dialects/dialect.ts";
import { isUnsaved as hasChanges } from "./draft/draft.ts";
import { draftKey, type KeptDraft } from "./draft/kept-draft.ts";
import { useDraft } from "./draft/use-draft.ts";
import { controlsFor } from "./forms/reveal.ts";
import { Inspector, type Target } from "./inspector.tsx";
import { pathOf, selectionAt, withProblems } from "./marks.ts";
import { Notices } from "./notices.tsx";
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
  return isGraphModule(path) ? <CodeView path={path} /> : <FileDesigner path={path} />;
}

function FileDesigner({ path }: { path: string }): ReactElement {
  const { data, error } = useGet<GraphFile>(fileUrl(path));
  const isGone = error instanceof ApiError && error.status === 404;
  // Unsaved work can still be saved if its file has been deleted meanwhile.
  const orphan = useMemo(() => {
    const kept = isGone ? readKept<KeptDraft>(draftKey(path)) : undefined;
    return kept && { ...kept.saved, path, id: path, references: {} };
  }, [isGone, path]);
  const file = data ?? orphan;
  if (file) return <Designer file={file} isGone={isGone} />;
  return error ? <LoadFailure error={error} retry={refresh} /> : <Loading />;
}

function Designer({ file, isGone }: { file: OpenFile; isGone: boolean }): ReactElement {
  const draft = useDraft(file);
  const { text, document, isParsed, isTyping, held } = draft.state;
  const checked = useChecked(text, file);
  const { lastPlan } = checked;
  const problems = useMemo(
    () => [...held.flatMap((each) => (document ? heldProblem(document, each) : [])), ...checked.problems],
    [held, document, checked],
  );
  const saving = useSaving({ draft, file, isGone, checked, showHeld: showProblem });
  const catalog = useGet<Catalog>("api/catalog").data;
  const [selection, setSelection] = useState<Selection>();
  const [spot, setSpot] = useState<Spot>();
  const [target, setTarget] = useState<Target>();
  const [record, setRecord] = useState<LastRun>();
  const isUnsaved = isGone || hasChanges(draft.state);
  const wanted = [...held, ...(target?.controls ?? [])].map(({ path }) => path);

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
      if (!change || !draft.edit(change.edits)) return;
      if (change.remark) draft.note(change.remark);
      select(change.select);
    } catch (error) {
      draft.refuse(messageOf(error));
    }
  }
  function add(kind: string): void {
    // The checks can say this only once the rest of the graph is valid.
    const isRefused = catalog?.allowCode === false && nodeTypeNamed(kind)?.runsCode;
    const remark = { message: explainRefusal(`a ${kind} node runs code`), isWarning: true };
    apply((now) => ({ ...now.add(kind), ...(isRefused && { remark }) }));
  }
  function connect(from: string, to: string, port: Port): void {
    const saved = parseDocument(draft.state.saved.text, file.path).document?.value;
    apply((now) => now.connect(from, to, port, saved));
  }
  function remove(): void {
    if (selection)
      apply((now) => (selection.type === "node" ? now.remove(selection.id) : now.disconnect(selection.id)));
  }
  /** Goes to the problem's field, or else to its line in the source. */
  function showProblem(problem: Partial<Problem>): void {
    const { path, line, column = 1, file: where } = problem;
    const now = current();
    const spot = line !== undefined && where === file.path ? { line, column } : undefined;
    const showSource = (): void => {
      if (!spot) return;
      if (!showsSource) sourceSetting.set("shown");
      setSpot({ ...spot, takesFocus: true });
    };
    const controls = controlsFor(problem);
    setSelection(now && selectionAt(now, path));
    setSpot(spot);
    if (!now || !draft.state.isParsed || controls.length === 0) showSource();
    else setTarget({ controls, count: (target?.count ?? 0) + 1, onMiss: showSource });
  }
  function followCursor(cursor: Spot): void {
    if (dialect && document && isParsed && !isTyping)
      setSelection(selectionAt(dialect, pathAt(document, cursor)));
  }
  useShortcuts({ save: saving.save, undo: () => draft.undo(), redo: () => draft.redo(), remove });

  const toggle = (): void => sourceSetting.set(showsSource ? "hidden" : "shown");
  return (
    <DesignContext value={{ draft, problems, catalog, wanted, select }}>
      <div className="design">
        <Toolbar
          {...{ draft, saving, isUnsaved }}
          id={file.id}
          source={dialect && { isShown: showsSource, toggle }}
        />
        <div className="design-panes">
          {dialect && <Palette dialect={dialect} onAdd={add} />}
          <div className="design-middle">
            <div className="design-views">
              <div className="design-canvas">
                {diagram?.nodes.length ? (
                  <Canvas
                    diagram={diagram}
                    selection={selection}
                    onSelect={select}
                    onConnect={dialect && connect}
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
                <Notices
                  isGone={isGone}
                  draft={draft}
                  isOutdated={Boolean(diagram && (dialect ? !isParsed : !checked.plan))}
                />
              </div>
              {showsSource && (
                <SourceEditor {...{ draft, checked, spot }} file={file.path} onCursor={followCursor} />
              )}
            </div>
            <Checks
              file={file.path}
              revision={isGone ? undefined : file.revision}
              isUnsaved={isUnsaved}
              checked={{ ...checked, problems }}
              onShow={showProblem}
            />
          </div>
          {dialect && (
            <div className="design-side">
              <Inspector dialect={dialect} selection={selection} target={target} onRemove={remove} />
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
