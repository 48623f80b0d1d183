import type { MessagePort } from "node:worker_threads";
import type { Reducer } from "@graph/runtime/driver";
import type { ReducerCall, ReducerReply } from "../protocol.ts";
import type { ReducerAddress } from "../work.ts";
import { outside } from "./globals.ts";

/** Calls the worker's reducer and waits, since the scheduler cannot give way in the middle of a step. */
export function reducerAt({ channel: name, index }: ReducerAddress): Reducer {
  const { process, crypto } = outside;
  const { BroadcastChannel, receiveMessageOnPort } = process.getBuiltinModule("node:worker_threads");
  return (current, written) => {
    const isDone = new Int32Array(new SharedArrayBuffer(4));
    const call: ReducerCall = {
      id: crypto.randomUUID(),
      index,
      args: JSON.stringify([current, written]),
      isDone,
    };
    const channel = new BroadcastChannel(name);
    channel.unref();
    channel.postMessage(call);
    Atomics.wait(isDone, 0, 0);
    let reply: ReducerReply;
    // Another worker of the process has a thread of its own, whose calls come here too.
    do reply = receiveMessageOnPort(channel as unknown as MessagePort)?.message;
    while (reply.replyTo !== call.id);
    channel.close();
    if (reply.json === undefined) throw new Error(reply.error);
    return JSON.parse(reply.json);
  };
}
