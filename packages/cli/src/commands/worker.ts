import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { startWorker } from "@graph/plugin-temporal";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { RuntimeFlags } from "../flags.ts";
import { plural } from "../print/format.ts";
import { note, warn } from "../print/streams.ts";
import { temporalOptionsOf } from "../running/backing.ts";
import { withRuntime } from "../running/runtime.ts";
import { untilStopped } from "../running/serving.ts";
import { shownStore } from "../running/store-address.ts";
import { SAME_PRESS_MS } from "../running/supervise.ts";

interface Flags extends RuntimeFlags {
  slots: number;
  heartbeat?: number;
  grace?: number;
}

export default function worker(flags: Flags): Promise<ExitCode> {
  const { slots, heartbeat: heartbeatSeconds, grace: graceSeconds } = flags;
  const stopped = untilStopped();
  return withRuntime({ ...flags, isShared: true, isWorker: true }, async (runtime) => {
    const worker = await startWorker(runtime, {
      ...temporalOptionsOf(flags),
      ...{ slots, heartbeatSeconds, graceSeconds },
      onWarning: (message) => warn("temporal", message),
    });
    const { taskQueue, namespace, address } = worker;
    if (!flags.quiet)
      note(
        `Working on "${taskQueue}" in "${namespace}" at ${address}, with ${plural(slots, "slot")} and the store ${shownStore(flags.store)}.`,
      );
    await Promise.race([stopped, worker.stopped]);
    if (!flags.quiet) note("Stopping, once the work in hand is done or handed back. Ctrl-C stops at once.");
    await Promise.race([worker.close(), sleep(SAME_PRESS_MS).then(() => once(process, "SIGINT"))]);
    return EXIT.done;
  });
}
