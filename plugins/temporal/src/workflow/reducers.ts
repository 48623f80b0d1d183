import type { BroadcastChannel, MessagePort } from "node:worker_threads";
import type { Reducer } from "@graph/runtime/driver";
import { CALLS, REPLIES, type ReducerCall, type ReducerReply } from "../protocol.ts";
import type { ReducerAddress } from "../work.ts";
import { outside } from "./globals.ts";

const threads = outside.process.getBuiltinModule("node:worker_threads");

type Line = { channel: BroadcastChannel; counts: Int32Array };

/** One for the thread, since each channel of a name gets a copy of every message. */
function lineTo(name: string): Line {
  const [lines, key] = [outside as unknown as Record<symbol, Line>, Symbol.for(name)];
  if (!lines[key]) {
    const channel = new threads.BroadcastChannel(name);
    // Without a listener, the calls of another worker's thread would pile up here.
    channel.onmessage = outside.Function() as () => void;
    channel.unref();
    lines[key] = { channel, counts: new Int32Array(new SharedArrayBuffer(8)) };
  }
  return lines[key];
}

/** Calls the worker's reducer and waits, since the scheduler cannot give way in the middle of a step. */
export function reducerAt({ channel: name, index }: ReducerAddress): Reducer {
  const { channel, counts } = lineTo(name);
  return (current, written) => {
    const call: ReducerCall = {
      from: threads.threadId,
      index,
      args: JSON.stringify([current, written]),
      counts,
    };
    const replies = Atomics.load(counts, REPLIES);
    channel.postMessage(call);
    Atomics.add(counts, CALLS, 1);
    Atomics.notify(counts, CALLS);
    while (Atomics.load(counts, REPLIES) === replies) Atomics.wait(counts, REPLIES, replies);
    let reply: ReducerReply;
    do reply = threads.receiveMessageOnPort(channel as unknown as MessagePort)?.message;
    while (reply.to !== call.from);
    if (reply.json === undefined) throw new Error(reply.error);
    return JSON.parse(reply.json);
  };
}
