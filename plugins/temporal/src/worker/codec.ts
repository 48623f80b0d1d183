import type { DataConverter } from "@temporalio/client";
import { type OpenedRun, runIdOf } from "../protocol.ts";
import { explained } from "./activities.ts";
import { storeText } from "./batches.ts";
import type { Runs } from "./runs.ts";
import { bundleSchedule } from "./schedule.ts";

type Codec = NonNullable<DataConverter["payloadCodecs"]>[number];
type Payload = Parameters<Codec["encode"]>[0][number];

/** Temporal refuses a payload of 2 MiB, and a workflow task's payloads must fit 4 MiB between them. */
const LARGEST_BYTES = 16 * 1024;
const REFERENCE = "graph/blob";
const OPENED = Buffer.from('{"briefing":');

/** Every reference to a credential has this character. */
const MARK = "\uFDD0";

const bytesOf = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
const textOf = (bytes: Uint8Array | null | undefined): string => new TextDecoder().decode(bytes ?? undefined);

/** Keeps credentials and large values out of the history, which gets references. It runs outside the workflow, which sees them whole. */
export function codecOf(runs: Runs): Codec {
  async function refer(payload: Payload, workflowId: string | undefined): Promise<Payload> {
    const { data, metadata } = payload;
    if (!data || data.length <= LARGEST_BYTES || workflowId === undefined) return payload;
    const run = runIdOf(workflowId);
    const key = await storeText(runs.api, run, textOf(data));
    return {
      metadata: { encoding: Buffer.from(REFERENCE) },
      data: bytesOf({ run, key, encoding: textOf(metadata?.encoding) }),
    };
  }

  async function resolve(payload: Payload): Promise<Payload> {
    if (textOf(payload.metadata?.encoding) !== REFERENCE) return payload;
    const { run, key, encoding } = JSON.parse(textOf(payload.data));
    const data = Buffer.from(await runs.api.readText(run, key));
    return { metadata: { encoding: Buffer.from(encoding) }, data };
  }

  async function withCredentials(
    payload: Payload,
    workflowId: string | undefined,
    way: "conceal" | "reveal",
  ): Promise<Payload> {
    if (textOf(payload.metadata?.encoding) !== "json/plain") return payload;
    const text = textOf(payload.data);
    if (way === "reveal" && !text.includes(MARK)) return payload;
    const value: unknown = JSON.parse(text);
    const access = await runs.access(workflowId === undefined ? "" : runIdOf(workflowId));
    const changed = access[way](value);
    return changed === value ? payload : { ...payload, data: bytesOf(changed) };
  }

  /** Adds the plan and the journal to the result of `open`. A journal only grows, so its length says which events. */
  async function withRunData(payload: Payload): Promise<Payload> {
    if (!OPENED.equals(Buffer.from(payload.data?.slice(0, OPENED.length) ?? []))) return payload;
    const opened: OpenedRun = JSON.parse(textOf(payload.data));
    const { briefing: due } = opened;
    const data = await (await runs.access(due.run.id)).data(due);
    const scheduleSource = data.scheduleUrl && (await bundleSchedule(data.scheduleUrl));
    return { ...payload, data: bytesOf({ ...opened, data, scheduleSource }) };
  }

  const workflowOf = (context: Parameters<Codec["encode"]>[1]): string | undefined =>
    context && "workflowId" in context ? context.workflowId : undefined;
  return {
    encode: (payloads, context) => {
      const id = workflowOf(context);
      return Promise.all(payloads.map(async (each) => refer(await withCredentials(each, id, "conceal"), id)));
    },
    decode: (payloads, context) => {
      const id = workflowOf(context);
      const decode = async (payload: Payload): Promise<Payload> =>
        withRunData(await withCredentials(await resolve(payload), id, "reveal"));
      const decodeAll = (): Promise<Payload[]> => Promise.all(payloads.map(decode));
      // An activity's retry policy looks at the type of the error.
      return context?.type === "activity" ? explained(decodeAll) : decodeAll();
    },
  };
}
