import { Decoration, EditorView } from "@codemirror/view";

/** A wrapped line goes on under its own start, and so is not taken for an outer key. */
export const hangingIndent = EditorView.decorations.of(({ viewport, state: { doc, tabSize } }) => {
  const marks = [];
  for (let number = doc.lineAt(viewport.from).number; number <= doc.lineAt(viewport.to).number; number++) {
    const { from, text } = doc.line(number);
    const indent = text.slice(0, text.length - text.trimStart().length);
    const width = indent.replaceAll("\t", " ".repeat(tabSize)).length + 2;
    const style = `text-indent: -${width}ch; padding-left: ${width + 1}ch`;
    marks.push(Decoration.line({ attributes: { style } }).range(from));
  }
  return Decoration.set(marks);
});
