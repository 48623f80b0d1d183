import { useEffect } from "react";
import { createStore } from "../ui/store.ts";

// Routes are in the fragment, so the server has one page to serve and relative URLs stay right.

const hash = createStore(location.hash);
let leaveQuestion: string | undefined;

addEventListener("hashchange", () => {
  if (location.hash === hash.get()) return;
  if (leaveQuestion && !confirm(leaveQuestion)) history.pushState(null, "", hash.get());
  else hash.set(location.hash);
});
addEventListener("beforeunload", (event) => {
  if (leaveQuestion) event.preventDefault();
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

/** While `isUnsaved`, leaving the view or the page asks first. */
export function useLeaveGuard(isUnsaved: boolean): void {
  useEffect(() => {
    leaveQuestion = isUnsaved ? "This graph has unsaved changes. Leave and lose them?" : undefined;
    return () => {
      leaveQuestion = undefined;
    };
  }, [isUnsaved]);
}
