import { defaultKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { difference, type Splice } from "@graph/spec/internal";
import { plainText } from "@graph/spec/internal/text";
import { tags } from "@lezer/highlight";
import { type ReactElement, useEffect, useLayoutEffect, useRef } from "react";
import type { Checked } from "./checking/checker.ts";
import type { Draft } from "./draft/draft.ts";
import { hangingIndent } from "./hanging-indent.ts";

export interface Spot {
  line: number;
  column: number;
  takesFocus?: boolean;
}

interface SourceEditorProps {
  draft: Draft;
  file: string;
  checked: Checked;
  /** Shown whenever it is another object. */
  spot?: Spot;
  /** The user has put the cursor somewhere. */
  onCursor(spot: Spot): void;
}

const fromOutside = Annotation.define<true>();
const colours = HighlightStyle.define([
  { tag: [tags.propertyName, tags.definition(tags.propertyName)], color: "var(--accent)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--ok)" },
  { tag: [tags.number, tags.bool, tags.null, tags.labelName], color: "var(--warn)" },
  { tag: tags.comment, color: "var(--text-muted)", fontStyle: "italic" },
  { tag: tags.punctuation, color: "var(--text-muted)" },
]);

function offsetOf(text: Text, { line, column }: Spot): number {
  const { from, to } = text.line(Math.min(line, text.lines));
  return Math.min(from + column - 1, to);
}

/** The draft's text. It has no history of its own, and never sees the file's line ends or byte-order mark. */
export function SourceEditor({ draft, file, checked, spot, onCursor }: SourceEditorProps): ReactElement {
  const parent = useRef<HTMLElement>(null);
  const view = useRef<EditorView>(undefined);
  const cursor = useRef(onCursor);
  cursor.current = onCursor;
  const { text } = draft.state;

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(
      ({ transactions, docChanged, changes, selectionSet, state }) => {
        if (transactions.some((each) => each.annotation(fromOutside))) return;
        if (docChanged) {
          const splices: Splice[] = [];
          changes.iterChanges((from, to, _from, _to, inserted) =>
            splices.push({ from, to, insert: inserted.toString() }),
          );
          draft.type(splices);
        } else if (selectionSet) {
          const { head } = state.selection.main;
          const line = state.doc.lineAt(head);
          cursor.current({
            line: line.number,
            column: Math.max(head - line.from, line.text.search(/\S/)) + 1,
          });
        }
      },
    );
    view.current = new EditorView({
      parent: parent.current as HTMLElement,
      doc: plainText(draft.state.text),
      extensions: [
        [lintGutter(), lineNumbers(), highlightActiveLine(), bracketMatching(), indentOnInput()],
        [file.toLowerCase().endsWith(".json") ? json() : yaml(), syntaxHighlighting(colours)],
        keymap.of(defaultKeymap),
        [EditorView.lineWrapping, hangingIndent],
        EditorView.contentAttributes.of({ "aria-label": "Source", tabindex: "0" }),
        listener,
      ],
    });
    return () => view.current?.destroy();
  }, [draft, file]);

  useLayoutEffect(() => {
    const editor = view.current as EditorView;
    const [shown, wanted] = [editor.state.doc.toString(), plainText(draft.state.text)];
    if (shown === wanted) return;
    const changes = difference(shown, wanted);
    const selection = { anchor: changes.from + changes.insert.length };
    editor.dispatch({ changes, selection, scrollIntoView: true, annotations: fromOutside.of(true) });
  }, [draft, text]);

  useEffect(() => {
    // Marks of an older text have moved along with the typing, and are better than these would be.
    if (checked.text !== draft.state.text) return;
    const editor = view.current as EditorView;
    const { doc } = editor.state;
    const marks = checked.problems
      .filter((problem) => problem.file === file)
      .map(({ severity, message, ...place }) => {
        const from = offsetOf(doc, place);
        return { from, to: Math.min(from + place.length, doc.length), severity, message };
      });
    editor.dispatch(setDiagnostics(editor.state, marks));
  }, [draft, file, checked]);

  useEffect(() => {
    const editor = view.current as EditorView;
    if (!spot) return;
    const anchor = offsetOf(editor.state.doc, spot);
    const effects = EditorView.scrollIntoView(anchor, { y: "start", yMargin: 120 });
    editor.dispatch({ selection: { anchor }, effects, annotations: fromOutside.of(true) });
    if (spot.takesFocus) editor.focus();
  }, [spot]);

  return <section ref={parent} className="design-source" aria-label="Source file" />;
}
