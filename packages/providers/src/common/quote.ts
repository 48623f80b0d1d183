const KEY_SHAPES = /\b(?:sk-|gsk_|xai-|AIza|Bearer )[\w*.~+/=-]{8,}|[\w-]{0,40}\*{3,}[\w*-]*/g;
const SHORTEST_SECRET = 4;
const LONGEST_QUOTE = 600;
/** Enough of a page to reach its words, and little enough to search. */
const LONGEST_READ = 50_000;

/** A vendor's text, made fit for an error message: one line, bounded, and free of keys and markup. */
export function quote(text: string, secrets: readonly string[]): string {
  const hidden = secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
  const line = wordsOf(hidden.slice(0, LONGEST_READ))
    .replace(KEY_SHAPES, "[hidden]")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE)}…` : line;
}

/** A refusal of a key often quotes its two ends or its hash, which a search for the key would not find. */
export function quoteAboutKey(text: string, secrets: readonly string[]): string {
  const ends = secrets
    .filter((secret) => secret.length >= 2 * SHORTEST_SECRET)
    .flatMap((secret) => [secret.slice(0, SHORTEST_SECRET), secret.slice(-SHORTEST_SECRET)]);
  const isSuspect = (word: string): boolean =>
    ends.some((end) => word.includes(end)) || /(\.\.\.|…)\w|(?=\w*\d)\w{16}/.test(word);
  return quote(text, secrets).replace(/\S+/g, (word) => (isSuspect(word) ? "[hidden]" : word));
}

/** What a gateway's page says. Any other text stays as it is, since it may speak of tags. */
function wordsOf(text: string): string {
  if (!/^\s*<(!doctype|html|head|body|title|h1|\?xml)/i.test(text)) return text;
  return text.replace(/<(script|style|svg)\b.*?(<\/\1>|$)|<!--.*?(-->|$)|<[^<>]*>/gis, " ");
}
