import { messageOf } from "@graph/spec/errors";
import { warn } from "../print/streams.ts";
import { STOP_SIGNALS } from "./channel.ts";

/** For a process that serves many runs, where one's stray error must not end the others. Resolves at a signal to stop. */
export function untilStopped(
  report: (message: string) => void = (message) => warn("uncaught-exception", message),
): Promise<unknown> {
  process.on("uncaughtException", (error) =>
    report(`Code threw outside of any node's call: ${messageOf(error)}`),
  );
  return new Promise((stop) => {
    for (const signal of STOP_SIGNALS) process.on(signal, stop);
  });
}
