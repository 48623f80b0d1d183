/** What models take other than text. */
const MEDIA_TYPES = new Map(
  Object.entries({
    png: "image/png",
    jpg: "image/jpeg",
    jpeg: "image/jpeg",
    gif: "image/gif",
    webp: "image/webp",
    pdf: "application/pdf",
    mp3: "audio/mpeg",
    wav: "audio/wav",
  }),
);

const typeNamed = (word = ""): string | undefined => MEDIA_TYPES.get(word.toLowerCase());

export function mediaTypeOf(path: string): string | undefined {
  return typeNamed(path.split(".").at(-1));
}

/**
 * What a URL says of its content. It is never fetched here, since it may come from a model or a caller and lead into
 * this machine's network. `image/*` means that it does not say: most such are images, but it may be a PDF.
 */
export function mediaTypeAt(url: URL): string {
  const stated = mediaTypeOf(url.hash) ?? mediaTypeOf(url.pathname);
  if (stated) return stated;
  // As in `?format=pdf`, `?type=application/pdf` and `?disposition=attachment; filename="a.pdf"`.
  const words = [...url.searchParams.values()].map((value) => /(?:^|[./])(\w{3,4})["']?$/.exec(value)?.[1]);
  // As in `/pdf/1706.03762` and `/invoices/12/pdf`.
  const folders = url.pathname.split("/").filter(Boolean).slice(-2);
  const [hint, other] = new Set([...words, ...folders].flatMap((word) => typeNamed(word) ?? []));
  return hint === "application/pdf" && !other ? hint : "image/*";
}
