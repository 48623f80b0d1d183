import { statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { namesIn, readJson } from "./files.ts";

// Each process that takes an evaluation leaves a numbered file in its folder. The highest number is the holder's.

const RENEW_MS = 10_000;
/** A process's id may be given out again, and says nothing on another machine. */
const STALE_MS = 5 * 60_000;
const PREFIX = "holder-";

/** The files of this process. In a container, the one that was killed may have had the same id. */
const own = new Set<string>();

export interface Hold {
  number: number;
  release(): void;
}

function lastNumber(folder: string): number {
  const numbers = namesIn(folder).map(
    (name) => (name.startsWith(PREFIX) && Number(name.slice(PREFIX.length))) || 0,
  );
  return Math.max(0, ...numbers);
}

function isAlive(file: string): boolean {
  if (own.has(file)) return true;
  const { pid, host } = readJson<{ pid?: number; host?: string }>(file) ?? {};
  const renewedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - renewedAt > STALE_MS) return false;
  // It may be about to be written.
  if (pid === undefined) return Date.now() - renewedAt < RENEW_MS;
  if (host !== hostname()) return true;
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as { code?: string }).code === "EPERM";
  }
}

export const isHeld = (folder: string): boolean => isAlive(join(folder, PREFIX + lastNumber(folder)));

/** Undefined if a live process has it. */
export function takeHold(folder: string): Hold | undefined {
  const number = lastNumber(folder) + 1;
  if (isAlive(join(folder, PREFIX + (number - 1)))) return undefined;
  const file = join(folder, PREFIX + number);
  try {
    // Of two processes, only one can make it.
    writeFileSync(file, JSON.stringify({ pid: process.pid, host: hostname() }), { flag: "wx" });
  } catch (error) {
    if (["EEXIST", "ENOENT"].includes((error as { code?: string }).code ?? "")) return undefined;
    throw error;
  }
  own.add(file);
  const stamp = (time: Date): void => {
    try {
      utimesSync(file, time, time);
    } catch {
      // The folder has been removed.
    }
  };
  const renewal = setInterval(() => stamp(new Date()), RENEW_MS).unref();
  return {
    number,
    release() {
      clearInterval(renewal);
      own.delete(file);
      stamp(new Date(0));
    },
  };
}
