import { createSetting, createStore } from "../ui/store.ts";

export const token = createSetting("token", "sessionStorage");

/** Whether the server has refused the token, or the lack of one. */
export const isLocked = createStore(false);

/** `graph studio` prints a link with the token in its fragment. It is taken out, to keep it from the history. */
function takeFromLink(): void {
  const given = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!given) return;
  // A plus sign in a token is not a space.
  token.set(new URLSearchParams(`t=${given.replaceAll("+", "%2B")}`).get("t") ?? "");
  isLocked.set(false);
  history.replaceState(null, "", "#/");
}

takeFromLink();
addEventListener("hashchange", takeFromLink);
