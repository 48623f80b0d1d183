/** Some gateways take a key or an account as a part of the path. */
const TOKEN = /^(?=.*\d)(?=.*[a-z])[^/]{20,}$/i;

/**
 * An address as an error may show it, and the parts of it that must not come back in a quote either.
 * One that a graph takes from a variable is shown as the graph writes it.
 */
export function describeAddress(url?: URL, template?: string): { place: string; hidden: string[] } {
  if (!url) return { place: "its default address", hidden: [] };
  const segments = url.pathname.split("/");
  const query = [...url.searchParams.values()];
  const shown = template?.replace(/\/\/[^/]*@/, "//").replace(/[?#].*/, "") ?? url.origin + url.pathname;
  const place = shown
    .split("/")
    .map((part, at) => (at > 2 && TOKEN.test(part) && !part.includes("${") ? "…" : part))
    .join("/")
    .replace(/\/+$/, "");
  const hidden = [...query, url.hostname, ...segments].filter((part) => !place.includes(part));
  // A short one, such as `api`, is no secret and would be found inside ordinary words.
  return { place, hidden: hidden.filter((part) => part.length >= 8) };
}
