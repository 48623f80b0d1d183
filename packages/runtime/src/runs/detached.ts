import { type MockScript, readScript } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import { Services } from "../jobs/services.ts";
import { Mock } from "../mock/mock.ts";
import type { Clock } from "../platform/clock.ts";
import { barePlatform } from "../platform/platform.ts";
import { type Program, settingOf } from "../program.ts";
import { replay } from "../scheduler/replay.ts";
import type { Setting } from "../scheduler/run.ts";
import { Environment, ProcessEnvironment } from "../secrets/environment.ts";
import { collectExtensions } from "./extensions.ts";

interface Detached extends Pick<Setting, "id" | "namespace" | "thread" | "carried"> {
  journal: readonly JournalEvent[];
  clock: Clock;
  script: MockScript | undefined;
}

/** Replays a run where there is no runtime: it has no store, variables, providers or tools, and can only be scheduled. */
export function replayDetached(program: Program, given: Detached): Services {
  const { carried, journal, clock, script } = given;
  return new Services(
    collectExtensions({ ...barePlatform, clock }, {}),
    program,
    replay(settingOf(program, given, carried), journal),
    new Environment([], new ProcessEnvironment({})),
    script && new Mock(readScript(script), journal),
  );
}
