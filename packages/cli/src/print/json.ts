/**
 * The long texts of a stored run share the memory of their common parts, until something reads through one: then it
 * gets a whole copy, and keeps it. This gives an equal text to read in its place, which can be thrown away.
 */
export const disposable = (text: string): string => `${text} `.slice(0, -1);

const withDisposableTexts = (_: string, value: unknown): unknown =>
  typeof value === "string" ? disposable(value) : value;

export const jsonText = (value: unknown, indent?: number): string =>
  JSON.stringify(value, withDisposableTexts, indent);

/** The indented JSON of a report, with each of its events in a piece of its own. Together they may not fit one string. */
export function* jsonPieces(report: unknown): Generator<string> {
  const { events, ...rest } = report as { events?: unknown };
  if (!Array.isArray(events) || events.length === 0) {
    yield `${jsonText(report, 2)}\n`;
    return;
  }
  const end = "]\n}";
  yield jsonText({ ...rest, events: [] }, 2).slice(0, -end.length);
  for (const [at, event] of events.entries())
    yield `${at === 0 ? "" : ","}\n${jsonText(event, 2)}`.replaceAll("\n", "\n    ");
  yield `\n  ${end}\n`;
}
