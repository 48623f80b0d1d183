import type { RunStatus } from "@graph/runtime";
import type { Run } from "@graph/server/internal";
import { useEffect, useMemo, useReducer } from "react";
import { RunRecord } from "../run/record.ts";
import { runUrl } from "./client.ts";
import { type Follower, followRun } from "./events.ts";
import { isVisible, refresh, useGet } from "./hooks.ts";

export const isOver = (status: RunStatus): boolean => status !== "running" && status !== "paused";

/** The events after which the run, the lists of runs and the inbox are out of date. */
const TURNING_POINTS = new Set(["wait", "answer", "receiving", "wake", "run_pause", "run_resume", "run_end"]);
const FRAME_MS = 40;

/** Gathers events, and tells of them once a frame however fast they come. */
class Watcher implements Follower {
  readonly record = new RunRecord();
  readonly #render: () => void;
  position = 0;
  #hasTurned = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(render: () => void) {
    this.#render = render;
  }

  hear: Follower["hear"] = (event) => {
    this.record.hear(event);
    this.#changed(
      TURNING_POINTS.has(event.event) || (event.event === "result" && event.signal !== undefined),
    );
  };

  connected(): void {
    this.record.forgetTokens();
    this.#changed(this.record.isLost);
    this.record.isLost = false;
  }

  lost(): void {
    this.record.isLost = true;
    this.#changed(false);
  }

  #changed(hasTurned: boolean): void {
    this.#hasTurned ||= hasTurned;
    this.#timer ??= setTimeout(() => {
      if (this.#hasTurned) refresh();
      this.#hasTurned = false;
      this.#timer = undefined;
      this.#render();
    }, FRAME_MS);
  }
}

export interface LiveRun {
  run?: Run;
  error?: Error;
  /** Changes in place. `version` counts the changes. */
  record: RunRecord;
  version: number;
  /** The stream has dropped, and is being tried again. */
  isLost: boolean;
}

export function useRun(id: string): LiveRun {
  const { data: run, error } = useGet<Run>(runUrl(id));
  const [version, render] = useReducer((count: number) => count + 1, 0);
  const watcher = useMemo(() => new Watcher(render), [id]);
  // A failed run can be resumed, which takes a new stream.
  const stretch = run && (isOver(run.status) ? run.updatedAt : "live");
  // A browser has six connections to a host, and tabs in the background would use them up.
  const isWatched = isVisible.use();
  useEffect(() => {
    if (stretch === undefined || !isWatched) return;
    const stop = new AbortController();
    void followRun(id, watcher, stop.signal);
    return () => stop.abort();
  }, [id, watcher, stretch, isWatched]);
  return { run, error, record: watcher.record, version, isLost: watcher.record.isLost };
}
