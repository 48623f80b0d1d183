import { messageOf } from "@graph/spec/errors";
import { hasCode, usageError } from "../../errors.ts";
import { EXIT, type ExitCode } from "../../exit-code.ts";
import { note } from "../../print/streams.ts";
import { STOP_SIGNALS } from "../../running/channel.ts";

const FRONT_ENDS = new Map([
  ["http", () => import("@graph/agents/http")],
  ["telegram", () => import("@graph/plugin-telegram")],
]);

/** It tells the leader not to start it again. */
const WRONG_SETTINGS = 78 as ExitCode;

export default async function api(name: string, { socket }: { socket: string }): Promise<ExitCode> {
  const load = FRONT_ENDS.get(name);
  if (!load) throw usageError(`"${name}" is neither http nor telegram.`);
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort());
  try {
    await (await load()).default(socket, note, stop.signal);
    return EXIT.done;
  } catch (error) {
    note(messageOf(error));
    return hasCode(error, "invalid-config", "invalid-call", "missing-token") ? WRONG_SETTINGS : EXIT.failed;
  }
}
