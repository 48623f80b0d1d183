import { useSyncExternalStore } from "react";

export interface Store<T> {
  get(): T;
  set(value: T): void;
  /** A hook that gives the value, and renders again when it changes. */
  use(): T;
}

/** A value that the whole page shares. */
export function createStore<T>(initial: T): Store<T> {
  let value = initial;
  const listeners = new Set<() => void>();
  const get = (): T => value;
  const subscribe = (listener: () => void): (() => void) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  return {
    get,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    use: () => useSyncExternalStore(subscribe, get),
  };
}

/** Text that outlives the page. A browser that refuses storage keeps it until the next reload. */
export function createSetting(name: string, storage: "localStorage" | "sessionStorage"): Store<string> {
  // Two servers may be mounted on one origin.
  const key = `graph-studio:1:${location.pathname}:${name}`;
  const attempt = <T>(use: (storage: Storage) => T): T | undefined => {
    try {
      return use(window[storage]);
    } catch {
      return undefined;
    }
  };
  const store = createStore(attempt((kept) => kept.getItem(key)) ?? "");
  return {
    ...store,
    set(value) {
      // If the new value does not fit, an older one must not come back in its place.
      attempt((kept) => kept.removeItem(key));
      if (value) attempt((kept) => kept.setItem(key, value));
      store.set(value);
    },
  };
}
