import { useCallback, useEffect, useRef, useState } from "react";
import { createStore } from "../ui/store.ts";
import { api } from "./client.ts";

const changes = createStore(0);

/** Loads all that `useGet` shows again. For after a request that changes something. */
export const refresh = (): void => changes.set(changes.get() + 1);

addEventListener("focus", refresh);

export const isVisible = createStore(!document.hidden);

document.addEventListener("visibilitychange", () => {
  isVisible.set(!document.hidden);
  if (!document.hidden) refresh();
});

export interface Loaded<T> {
  /** Stays while it is loaded again, and keeps its identity until its content changes. */
  data?: T;
  error?: Error;
}

/** Loads `url`, and again on `refresh`, when the window gets the focus, and every `pollMs` while it is visible. */
export function useGet<T>(url: string | undefined, pollMs?: number): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { url?: string }>({});
  const change = changes.use();
  useEffect(() => {
    if (url === undefined) return;
    let isCurrent = true;
    let timer: ReturnType<typeof setTimeout>;
    const load = async (): Promise<void> => {
      const next: Loaded<T> = await api<T>("GET", url).then(
        (data) => ({ data }),
        (error: Error) => ({ error }),
      );
      if (!isCurrent) return;
      setState((last) => {
        if (last.url !== url) return { url, ...next };
        if (next.error) return { ...last, ...next };
        return !last.error && JSON.stringify(last.data) === JSON.stringify(next.data)
          ? last
          : { url, ...next };
      });
      if (pollMs && !document.hidden) timer = setTimeout(load, pollMs);
    };
    void load();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [url, pollMs, change]);
  return state.url === url ? state : {};
}

export interface Action {
  /** Does the work unless some is under way, keeps its error to be shown, and refreshes. */
  run(work: () => Promise<unknown>): Promise<void>;
  isBusy: boolean;
  error?: Error;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  const isBusy = useRef(false);
  const run = useCallback(async (work: () => Promise<unknown>) => {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: error as Error });
    }
    isBusy.current = false;
    refresh();
  }, []);
  return { run, ...state };
}
