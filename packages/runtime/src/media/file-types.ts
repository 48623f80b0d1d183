/** By media type, its endings. The first is the one that a new file gets. */
const ENDINGS: Record<string, string> = {
  "image/png": "png",
  "image/jpeg": "jpg jpeg jfif",
  "image/gif": "gif",
  "image/webp": "webp",
  "image/avif": "avif",
  "image/heic": "heic heif",
  "image/bmp": "bmp",
  "image/tiff": "tiff tif",
  "image/svg+xml": "svg",
  "audio/mpeg": "mp3 mpga",
  "audio/wav": "wav",
  "audio/ogg": "ogg oga opus",
  "audio/flac": "flac",
  "audio/aac": "aac",
  "audio/mp4": "m4a",
  "audio/webm": "weba",
  "video/mp4": "mp4 m4v",
  "video/quicktime": "mov",
  "video/webm": "webm",
  "video/x-matroska": "mkv",
  "video/x-msvideo": "avi",
  "video/ogg": "ogv",
  "video/mpeg": "mpg mpeg",
  "application/pdf": "pdf",
  "application/json": "json",
  "application/xml": "xml",
  "application/yaml": "yaml yml",
  "application/zip": "zip",
  "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
  "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
  "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
  "text/plain": "txt log",
  "text/markdown": "md",
  "text/csv": "csv",
  "text/html": "html htm",
  "text/vtt": "vtt",
  "application/octet-stream": "bin",
};

const ALIASES = new Map([
  ["image/jpg", "image/jpeg"],
  ["audio/mp3", "audio/mpeg"],
  ["audio/x-wav", "audio/wav"],
  ["audio/wave", "audio/wav"],
  ["audio/x-m4a", "audio/mp4"],
  ["audio/x-flac", "audio/flac"],
]);

/**
 * How each kind of file begins, with a character for each byte. A container may hold sound alone, which its first
 * bytes need not tell: then the later types are possible too.
 */
const SIGNATURES: [RegExp, ...string[]][] = [
  [/^\x89PNG\r\n/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^RIFF.{4}WAVE/s, "audio/wav"],
  [/^RIFF.{4}AVI /s, "video/x-msvideo"],
  [/^%PDF-\d/, "application/pdf"],
  [/^fLaC[\0\x80]/, "audio/flac"],
  [/^OggS\0.*\x80theora/s, "video/ogg"],
  [/^OggS\0/, "audio/ogg"],
  [/^ID3[^ -~]/, "audio/mpeg", "audio/aac", "audio/flac"],
  [/^\0.{3}ftypavi[fs]/s, "image/avif"],
  [/^\0.{3}ftyp(hei[cx]|mif1)/s, "image/heic", "image/heif", "image/avif"],
  [/^\0.{3}ftypM4[AB] /s, "audio/mp4"],
  [/^\0.{3}ftypqt {2}/s, "video/quicktime"],
  [/^\0.{3}ftyp/s, "video/mp4", "audio/mp4", "video/3gpp", "audio/3gpp"],
  [/^.E\xdf\xa3.{0,40}matroska/s, "video/x-matroska", "audio/x-matroska", "video/webm", "audio/webm"],
  [/^.E\xdf\xa3(?!.*V_(VP|AV1|MPEG)).*A_(OPUS|VORBIS)/s, "audio/webm"],
  [/^.E\xdf\xa3/s, "video/webm", "audio/webm"],
  // Raw samples may begin like a frame too.
  [/^\xff[\xf1\xf9]/, "audio/aac", "audio/pcm", "audio/l16"],
  [/^\xff[\xe3\xf2\xf3\xfa\xfb][^\xf0-\xff]/, "audio/mpeg", "audio/pcm", "audio/l16"],
];

const NO_SIGNATURE: [RegExp, ...string[]] = [/^/];
const BYTES_READ = 1024;
const UNKNOWN = "application/octet-stream";

export const endingsOf = (mediaType: string): string[] =>
  Object.hasOwn(ENDINGS, mediaType) ? (ENDINGS[mediaType] as string).split(" ") : [];

export function typeByEnding(name: string): string | undefined {
  const ending = /\.([^.]+)$/.exec(name)?.[1]?.toLowerCase() ?? "";
  return Object.keys(ENDINGS).find((type) => endingsOf(type).includes(ending));
}

function isText(head: Uint8Array): boolean {
  try {
    return !new TextDecoder("utf-8", { fatal: true }).decode(head, { stream: true }).includes("\0");
  } catch {
    return false;
  }
}

/** The bytes decide. Where they are of no kind that is known here, the stated type does, and then the name's ending. */
export function typeOfFile(bytes: Uint8Array, stated: string, name: string): string {
  const [plain = ""] =
    /^[a-z0-9][\w.+-]{0,126}\/[a-z0-9][\w.+-]{0,126}(?=\s*(;|$))/.exec(stated.toLowerCase()) ?? [];
  const claimed = plain === "" || plain === UNKNOWN ? typeByEnding(name) : (ALIASES.get(plain) ?? plain);
  const head = bytes.subarray(0, BYTES_READ);
  const start = String.fromCharCode(...head);
  const [, ...possible] = SIGNATURES.find(([signature]) => signature.test(start)) ?? NO_SIGNATURE;
  if (claimed !== undefined && (possible.length === 0 || possible.includes(claimed))) return claimed;
  return possible[0] ?? (plain === "" && isText(head) ? "text/plain" : UNKNOWN);
}
