import { useMemo } from "react";
import { createSetting, type Store } from "./store.ts";

const stores = new Map<string, Store<string>>();

function storeOf(key: string): Store<string> {
  const store = stores.get(key) ?? createSetting(`kept:${key}`, "sessionStorage");
  stores.set(key, store);
  return store;
}

function parse<T>(text: string): T | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const readKept = <T>(key: string): T | undefined => parse(storeOf(key).get());

/** Keeps text or JSON until the tab closes. `undefined` forgets it. Never keep a secret: browsers write this to disk. */
export const keep = (key: string, value: unknown): void => storeOf(key).set(JSON.stringify(value) ?? "");

type SetKept<T> = (next: T | undefined | ((now: T) => T | undefined)) => void;

/** `useState` for unsent work, which outlives its component, a reload and a new sign-in. */
export function useKept<T>(key: string, initial: T): [T, SetKept<T>] {
  const text = storeOf(key).use();
  const value = useMemo(() => parse<T>(text), [text]);
  const set: SetKept<T> = (next) =>
    keep(key, next instanceof Function ? next(readKept<T>(key) ?? initial) : next);
  return [value ?? initial, set];
}
