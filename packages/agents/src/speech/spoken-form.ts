/** In order. Numbers and abbreviations stay as written, since only the voice knows its language. */
const REWRITES: readonly [RegExp, string][] = [
  // A link or a picture is its text, and a bare address is its host.
  [/!?\[([^\]]*)\]\((?:[^()]|\([^()]*\))*\)/g, "$1"],
  [/<?https?:\/\/(?:[^\s/@]*@)?(?:www\.)?([\w-]+(?:\.[\w-]+)*)(?:[^\s>]*[^\s>.,;:!?)])?>?/g, "$1"],
  [/\[\^\w+\]:?/g, ""],
  [/<br\s*\/?>/gi, " "],
  [/<\/?(?:b|i|u|em|strong|code|kbd|sub|sup|p)>/gi, ""],
  // Between numbers, a star is no emphasis.
  [/(?<=\d)\*(?=\d)/g, " × "],
  [/(?<=\d)\*\*(?=\d)/g, "^"],
  [/\\([^\p{L}\p{N}\s])/gu, "$1"],
  [/\*+(?=\S)|(?<=\S)\*+|~~/g, ""],
  [/_+(?![\p{L}\p{N}])/gu, ""],
  [/_+/g, " "],
  [/(?![©®™])\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{Regional_Indicator}|\ufe0f|\u20e3/gu, ""],
  [/(?<![\p{L}\p{M}])\u200d/gu, ""],
];

/** The words of one sentence of Markdown, for a voice to read. Empty if it has none. */
export function spokenForm(written: string): string {
  const row = /^\s*\||\|\s*$/.test(written)
    ? written.replace(/^\s*\||\|\s*$/g, "").replace(/\s*\|/g, ",")
    : written;
  // Every second part is code, in which no character is a mark.
  const spoken = row
    .split(/`+/)
    .map((part, at) => (at % 2 ? part.replaceAll("*", "\0") : part))
    .join("");
  const words = REWRITES.reduce((text, [pattern, words]) => text.replace(pattern, words), spoken)
    .replaceAll("\0", "*")
    .replace(/\s+/g, " ")
    .trim();
  return /[\p{L}\p{N}]/u.test(words) ? words : "";
}
