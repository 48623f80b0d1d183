/** Keeps both ends, where the task and the latest material usually are. */
export function trimMiddle(text: string, most = Infinity): string {
  const characters = text.length > most ? [...text] : [];
  if (characters.length <= most) return text;
  const marker = "\n[…]\n";
  if (most <= marker.length) return characters.slice(0, most).join("");
  const kept = most - marker.length;
  return (
    characters.slice(0, Math.ceil(kept / 2)).join("") +
    marker +
    characters.slice(characters.length - Math.floor(kept / 2)).join("")
  );
}

const isLowSurrogate = (text: string, at: number): boolean => (text.charCodeAt(at) & 0xfc00) === 0xdc00;
const startOf = (text: string, length: number): string =>
  text.slice(0, isLowSurrogate(text, length) ? Math.max(0, length - 1) : length);
const counted = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

const NOTE_LENGTH = 80;

/** Both ends of a text that has no credentials in it, and a note of what is missing. A small `most` has the note on top. */
export function cutWithNote(text: string, most: number): string {
  if (text.length <= most) return text;
  const kept = most >= 3 * NOTE_LENGTH ? most - NOTE_LENGTH : most;
  const start = startOf(text, Math.ceil(kept * 0.7));
  const from = text.length - (kept - Math.ceil(kept * 0.7));
  const end = text.slice(isLowSurrogate(text, from) ? from + 1 : from);
  const missing = text.length - start.length - end.length;
  return `${start}\n[Cut here: ${counted(missing)} of ${counted(text.length)} characters are left out.]\n${end}`;
}

/** Results this short are mostly ids and confirmations, which later turns need. */
export const SHORT_RESULT = 240;

/** What is left of an old result that has given way. */
export function stubOf(text: string): string {
  if (text.length <= SHORT_RESULT) return text;
  return `${startOf(text, SHORT_RESULT / 2)}\n[The rest of this old result is left out to save room.]`;
}
