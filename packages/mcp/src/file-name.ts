/** The last part of a resource's address. Empty if that is no name. */
export function nameInAddress(uri: unknown): string {
  const last = typeof uri === "string" ? (uri.split(/[?#]/)[0]?.split("/").at(-1) ?? "") : "";
  try {
    return decodeURIComponent(last.replace(/\p{Cs}/gu, ""));
  } catch {
    return "";
  }
}
