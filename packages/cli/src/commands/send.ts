import { setTimeout as sleep } from "node:timers/promises";
import type { Json, Runtime } from "@graph/runtime";
import { advised, usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { DriveFlags } from "../flags.ts";
import { signalWithFiles } from "../inputs/media.ts";
import { readStdin, readTextFile } from "../inputs/text-file.ts";
import { parseJson } from "../inputs/values.ts";
import { resumeCommand } from "../people/instructions.ts";
import { note, printJson } from "../print/streams.ts";
import { announceKept } from "../running/announce.ts";
import { drive } from "../running/drive.ts";
import { inFolderOf } from "../running/folder.ts";
import { withRuntime } from "../running/runtime.ts";

interface Flags extends DriveFlags {
  key?: string;
  dataFile?: string;
  resume: boolean;
}

/** A server sweeps each second. It goes first, since it may have keys and code that this process lacks. */
const SERVERS_TURN_MS = 1500;
const POLL_MS = 50;

export default async function send(
  id: string,
  name: string,
  json: string | undefined,
  flags: Flags,
): Promise<ExitCode> {
  const data = await readData(json, flags);
  const say = (text: string): void => void (flags.quiet || note(text));
  const isOurs = await withRuntime(flags, async (runtime) => {
    const withFiles = signalWithFiles(await runtime.plan(id), name, data);
    const { isRepeat } = await inFolderOf(runtime, id, () =>
      runtime.send(id, name, withFiles, { key: flags.key }),
    );
    say(isRepeat ? `Run ${id} has had this "${name}" already.` : `Sent "${name}" to run ${id}.`);
    if (flags.resume && (await isLeftToUs(runtime, id))) return true;
    const { status } = (await runtime.engine.store.get(id)) ?? {};
    if (status === "failed")
      say(`The run has failed, and keeps the signal. To go on: ${resumeCommand(id, flags)}`);
    else if (flags.resume && !isRepeat) say("Another process goes on with the run.");
    if (flags.json) printJson(await runtime.get(id));
    return false;
  });
  if (!isOurs) return EXIT.done;
  const code = await drive(flags, async (runtime, hooks) => {
    await announceKept(runtime, id, flags);
    const result = await inFolderOf(runtime, id, () => runtime.takeUp(id, hooks)).catch((error) =>
      Promise.reject(advised(error, "The signal is kept, so do not send it again.")),
    );
    return result ?? runtime.get(id);
  });
  // The signal has arrived, whatever else the run waits for.
  return code === EXIT.paused ? EXIT.done : code;
}

async function readData(json: string | undefined, { dataFile }: Flags): Promise<Json | undefined> {
  if (json !== undefined && dataFile !== undefined)
    throw usageError("Give the data either as an argument or with --data-file.");
  if (json === "-" || dataFile === "-") return parseJson(await readStdin(), "The data on stdin");
  if (dataFile !== undefined) return parseJson(await readTextFile(dataFile), `"${dataFile}"`);
  return json === undefined ? undefined : parseJson(json, "The data", ` Text needs quotes: '"…"'`);
}

/** Whether the run has something to do, and no other process has shown that it does it. */
async function isLeftToUs({ engine: { store } }: Runtime, id: string): Promise<boolean> {
  const first = await store.get(id);
  for (const until = Date.now() + SERVERS_TURN_MS; ; await sleep(POLL_MS)) {
    const run = await store.get(id);
    if (!run || run.executor !== undefined) return false;
    const isSilent = run.status === "running" && run.length === first?.length;
    if (!isSilent && !(run.status === "paused" && (run.wakeAt ?? Infinity) <= Date.now())) return false;
    if (Date.now() >= until) return true;
  }
}
