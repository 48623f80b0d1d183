const ENDING = /\r\n|\n|\r/g;

export const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, "\n");

/** A lone CR counts only where there is nothing else, since logs use it to redraw a line. */
function usualEnding(text: string): string {
  const [all, pairs] = [text.split("\n").length - 1, text.split("\r\n").length - 1];
  if (all === 0) return text.includes("\r") ? "\r" : "\n";
  return pairs > all - pairs ? "\r\n" : "\n";
}

/** `added`, with each bare line feed as most lines of `old` end. */
export function withUsualEndings(added: string, old: string): string {
  return added.replace(/(?<!\r)\n/g, usualEnding(old));
}

/** `text`, in which a line that `old` has ends as it did there, and any other as most did. */
export function withEndingsOf(text: string, old: string): string {
  if (!old.includes("\r")) return text;
  const [oldLines, oldEndings] = [old.split(ENDING), old.match(ENDING) ?? []];
  if (new Set(oldEndings).size === 1) return withUsualEndings(text, old);

  const [lines, endings] = [text.split(ENDING), text.match(ENDING) ?? []];
  const most = Math.min(endings.length, oldEndings.length);
  const shift = oldEndings.length - endings.length;
  let [head, tail] = [0, endings.length];
  while (head < most && lines[head] === oldLines[head]) head++;
  while (tail > head && tail + shift > head && lines[tail - 1] === oldLines[tail - 1 + shift]) tail--;

  // Between the first change and the last, lines are matched by their text, in order.
  const between = new Map<string | undefined, (string | undefined)[]>();
  for (let at = tail + shift - 1; at >= head; at--) {
    const stack = between.get(oldLines[at]) ?? [];
    stack.push(oldEndings[at]);
    between.set(oldLines[at], stack);
  }
  const usual = usualEnding(old);
  const kept = (at: number): string | undefined => {
    if (at < head || at >= tail) return oldEndings[at < head ? at : at + shift];
    return between.get(lines[at])?.pop() ?? (shift === 0 ? oldEndings[at] : usual);
  };
  let previous = "";
  const parts = lines.map((line, at) => {
    const ending = endings[at] === "\n" ? kept(at) : (endings[at] ?? "");
    // A CR and then an empty line's LF would read as one ending.
    previous = line === "" && ending === "\n" && previous === "\r" ? "\r" : (ending as string);
    return line + previous;
  });
  return parts.join("");
}
