import { createSetting, createStore } from "../ui/store.ts";

/** Not a cookie, which goes to every port of the host, nor kept for whatever has this port tomorrow. */
export const token = createSetting("token", "sessionStorage");

/** Whether the server has refused the token, or the lack of one. */
export const isLocked = createStore(false);

/** Anything else could not be sent in a header. */
export const isToken = (text: string): boolean => /^[!-~]+$/.test(text);

/** Whether the link that opened the page had something that no token can be. */
export const hadBadLink = createStore(false);

let trading: Promise<void> | undefined;

/** Resolves once the code of the link that opened the page has been tried. */
export const untilSignedIn = async (): Promise<void> => trading;

function signIn(given: string): void {
  hadBadLink.set(!isToken(given));
  if (!isToken(given)) return;
  token.set(given);
  isLocked.set(false);
}

async function trade(code: string): Promise<void> {
  const response = await fetch("api/sign-in", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ code }),
  });
  if (response.ok) signIn((await response.json()).token);
}

/** A link's fragment may have a code for one use, or the token. Either is taken out of the address. */
function takeFromLink(): void {
  const [, kind, given] = /^#(code|token)=(.+)/.exec(location.hash) ?? [];
  if (!given) return;
  history.replaceState(null, "", "#/");
  // If it fails, the page asks for the token.
  if (kind === "code") trading = trade(given).catch(() => {});
  // A token may have + and &, which mean something else in a query.
  else signIn(new URLSearchParams(`t=${given.replace(/[+&]/g, encodeURIComponent)}`).get("t")?.trim() ?? "");
}

/** A new tab gets the token from one that is open. The channel reaches only pages of this origin, port included. */
function shareWithTabs(): void {
  const tabs = new BroadcastChannel(`graph-studio:token:${location.pathname}`);
  tabs.onmessage = ({ data }: MessageEvent<{ token?: string }>): void => {
    if (data.token && !token.get()) signIn(data.token);
    else if (!data.token && token.get() && !isLocked.get()) tabs.postMessage({ token: token.get() });
  };
  if (!token.get()) tabs.postMessage({});
}

if (!isToken(token.get())) token.set("");
takeFromLink();
addEventListener("hashchange", takeFromLink);
shareWithTabs();
