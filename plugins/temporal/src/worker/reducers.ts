import { randomUUID } from "node:crypto";
import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import type { Reducer } from "@graph/runtime/driver";
import { messageOf } from "@graph/spec/errors";
import { freezeJson, type Json, toJson } from "@graph/spec/json";
import { CALLS, REPLIES, type ReducerCall, type ReducerReply } from "../protocol.ts";
import type { ReducerAddress } from "../work.ts";

// Workflows run in another thread, in a sandbox that has little of Node. They call their reducers here, where each is
// the very function that a local run calls.

/** A map's writes come in a row. Were each to wait for a turn of a busy event loop, the workflow would time out. */
const NEXT_CALL_MS = 1;

const reducers: Reducer[] = [];
let channel: BroadcastChannel | undefined;

/** Lets the workflows of this process call a reducer. */
export function addressOf(reducer: Reducer): ReducerAddress {
  if (!channel) {
    channel = new BroadcastChannel(randomUUID());
    channel.onmessage = (event) => serve(channel as BroadcastChannel, (event as MessageEvent).data);
    channel.unref();
  }
  if (!reducers.includes(reducer)) reducers.push(reducer);
  return { channel: channel.name, index: reducers.indexOf(reducer) };
}

function serve(port: BroadcastChannel, first: ReducerCall): void {
  for (let call: ReducerCall | undefined = first; call; ) {
    const { from, counts } = call;
    port.postMessage({ to: from, ...outcomeOf(call) } satisfies ReducerReply);
    const served = Atomics.add(counts, REPLIES, 1) + 1;
    Atomics.notify(counts, REPLIES);
    Atomics.wait(counts, CALLS, served, NEXT_CALL_MS);
    call = receiveMessageOnPort(port as unknown as MessagePort)?.message;
  }
}

function outcomeOf({ index, args }: ReducerCall): Omit<ReducerReply, "to"> {
  try {
    const [current, written] = freezeJson(JSON.parse(args), "The write") as [Json, Json];
    return { json: JSON.stringify(toJson((reducers[index] as Reducer)(current, written), "Its result")) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
