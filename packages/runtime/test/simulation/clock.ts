import { createHash } from "node:crypto";
import type { Random } from "../random.ts";

interface Timer {
  due: number;
  ring(): void;
}

export const EPOCH = Date.UTC(2030, 0, 1);
/** No seed comes near this, unless something polls for ever. */
const MOST_TIMERS = 200_000;

const realImmediate = setImmediate;
const afterRealTurn = (): Promise<void> => new Promise((resolve) => realImmediate(resolve));
/** A tick that a promise asks for comes after all promises that are ready, and costs no system call. */
const afterPromises = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));
const isUsingFiles = (): boolean => process.getActiveResourcesInfo().some((kind) => kind.startsWith("FSReq"));

/** For ever: what a dead process gets from the world. */
export const never = (): Promise<never> => new Promise(() => {});
export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Gives the function that puts the original back. */
function replace(owner: object, name: string, value: unknown): () => void {
  const original = Object.getOwnPropertyDescriptor(owner, name);
  Object.defineProperty(owner, name, { value, configurable: true, writable: true });
  return () =>
    original ? Object.defineProperty(owner, name, original) : Reflect.deleteProperty(owner, name);
}

/**
 * Runs `main`, and all that it leaves behind, with time, chance and the environment replaced for the whole process.
 * One timer rings at a time, and only when nothing else can move. False if `main` never finishes.
 */
export async function inSimulatedTime(
  draw: Random,
  env: object,
  main: () => Promise<void>,
): Promise<boolean> {
  let now = EPOCH;
  /** The next to ring is last. */
  const timers: Timer[] = [];
  const start = (ring: () => void, ms = 0): Timer => {
    const timer = { due: now + Math.max(0, Math.ceil(ms)), ring };
    timers.splice(timers.findLastIndex(({ due }) => due > timer.due) + 1, 0, timer);
    return timer;
  };
  const stop = (timer: Timer): void => {
    const position = timers.indexOf(timer);
    if (position >= 0) timers.splice(position, 1);
  };
  const uuid = (): string => `00000000-0000-4000-8000-${String(draw.below(1e9)).padStart(12, "0")}`;
  // The real one answers from a thread pool, at a time that no seed decides.
  const digest = async (name: string, bytes: Uint8Array): Promise<ArrayBuffer> =>
    Uint8Array.from(createHash(name).update(bytes).digest()).buffer;
  const restorers = [
    replace(Date, "now", () => now),
    replace(Math, "random", draw),
    replace(crypto, "randomUUID", uuid),
    replace(crypto.subtle, "digest", digest),
    replace(globalThis, "setTimeout", start),
    replace(globalThis, "setImmediate", (ring: () => void) => start(ring)),
    replace(globalThis, "clearTimeout", stop),
    replace(process, "env", env),
  ];

  let isOver = false;
  const outcome = main().finally(() => {
    isOver = true;
  });
  outcome.catch(() => {});
  try {
    for (let rung = 0; rung < MOST_TIMERS; rung++) {
      await afterPromises();
      while (isUsingFiles()) await afterRealTurn();
      const timer = timers.pop();
      if (!timer) break;
      now = timer.due;
      timer.ring();
    }
  } finally {
    for (const restore of restorers) restore();
  }
  // Node reports unhandled rejections only between turns.
  await afterRealTurn();
  if (isOver) await outcome;
  return isOver;
}
