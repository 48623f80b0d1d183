export interface Chunk {
  heading: string;
  text: string;
}

/** Where a passage may end, best first: a paragraph, a sentence, a line, a word. */
const BREAKS = [/\n[ \t]*\n/g, /[.!?]["')”]?\s|[。！？।؟]/g, /\n/g, /\s/g];
const HEADING = /^(#{1,6})[ \t]+(\S.*)/;
const FENCE = /^ {0,3}(`{3,}|~{3,})/;
const LONGEST_TITLE = 100;

/** Passages of at most `size` characters. With `hasHeadings`, none spans a Markdown heading. */
export function chunk(text: string, hasHeadings: boolean, size: number, overlap: number): Chunk[] {
  const parts = hasHeadings ? sections(text) : [{ heading: "", text }];
  return parts.flatMap(({ heading, text }) =>
    [...split(text.trim(), size, overlap)].map((text) => ({ heading, text })),
  );
}

function sections(text: string): Chunk[] {
  const found: Chunk[] = [];
  let titles: string[] = [];
  let lines: string[] = [];
  let hasBody = false;
  let fence: string | undefined;
  const close = (): unknown =>
    found.push({ heading: titles.filter(Boolean).join(" > "), text: lines.join("\n") });

  for (const line of text.split("\n")) {
    const [, marks, title] = (!fence && HEADING.exec(line)) || [];
    if (marks && title) {
      // A heading with nothing under it stays with the one that follows.
      if (hasBody) {
        close();
        [lines, hasBody] = [[], false];
      }
      titles = titles.slice(0, marks.length - 1);
      titles[marks.length - 1] = Array.from(title.trim()).slice(0, LONGEST_TITLE).join("");
    } else {
      const mark = FENCE.exec(line)?.[1];
      if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
      hasBody ||= line.trim() !== "";
    }
    lines.push(line);
  }
  close();
  return found;
}

/** The ends of the best kind of break in `text`. */
function breaksIn(text: string): number[] {
  for (const pattern of BREAKS) {
    const ends = Array.from(text.matchAll(pattern), (match) => match.index + match[0].length);
    if (ends.length > 0) return ends;
  }
  return [];
}

function* split(text: string, size: number, overlap: number): Generator<string> {
  // Never between the halves of a surrogate pair.
  const whole = (at: number): number => (/[\udc00-\udfff]/.test(text.charAt(at)) ? at - 1 : at);
  let start = 0;
  while (text.length - start > size) {
    // A break in the first part would leave a scrap, and with the overlap might not move on at all.
    const earliest = start + Math.ceil(size * 0.6);
    const last = breaksIn(text.slice(earliest, start + size)).at(-1);
    const end = last === undefined ? whole(start + size) : earliest + last;
    const passage = text.slice(start, end).trim();
    if (passage !== "") yield passage;
    const [first] = breaksIn(text.slice(end - overlap, end).trimEnd());
    start = first === undefined ? whole(end - overlap) : end - overlap + first;
  }
  if (text !== "") yield text.slice(start).trim();
}
