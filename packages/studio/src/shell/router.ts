import { createStore } from "../ui/store.ts";

// Routes are in the fragment, so the server has one page to serve and relative URLs stay right.

const hash = createStore(location.hash);
const unsaved = new Set<string>();

addEventListener("hashchange", () => hash.set(location.hash));
addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0) event.preventDefault();
});

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export const href = (...parts: string[]): string => `#/${parts.map(encodeURIComponent).join("/")}`;

export function navigate(...parts: string[]): void {
  location.hash = href(...parts);
}

export function useRoute(): string[] {
  return (hash.use().split("?")[0] ?? "").split("/").slice(1).filter(Boolean).map(decode);
}

/** What follows the route, as in `#/runs?status=failed`. */
export function useQuery(): URLSearchParams {
  return new URLSearchParams(/\?(.*)/.exec(hash.use())?.[1]);
}

/** Unsaved work is kept while the tab is open, so only closing it asks first. */
export function guardClosing(work: string, isUnsaved: boolean): void {
  if (isUnsaved) unsaved.add(work);
  else unsaved.delete(work);
}
