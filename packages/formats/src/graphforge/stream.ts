import type { Json, JsonObject, Listener, RunEvent } from "@graph/runtime";
import { isList, isObject } from "@graph/spec/json";
import type { StreamMode } from "./model.ts";

type Emit = (chunk: Json) => void;

const isRouter = (path: string): boolean => path.endsWith(":route");
/** The node of the file that a path belongs to. A second map of one worker has a number after a colon. */
export const nodeOf = (path: string): string => path.split(/[/:]/, 1)[0] as string;
export const isOwnNode = (path: string): boolean => !path.includes("/") && !isRouter(path);

/** A listener that gives `emit` what LangGraph streams in this mode. Pass it as `onEvent`, a new one for each call. */
export function streamAs(mode: StreamMode, emit: Emit): Listener {
  if (mode === "values") return onState(emit);
  if (mode === "messages") return onMessage(emit);
  if (mode === "debug") return debug(emit);
  const updates = onUpdate((node, update) => emit({ [node]: update }));
  const waits = new Map<string, Json>();
  return (event, run) => {
    updates(event, run);
    if (event.event === "wait") waits.set(event.id, { id: event.id, node: event.node });
    else if (event.event === "answer") waits.delete(event.id);
    else if (event.event === "run_pause") emit({ __interrupt__: [...waits.values()] });
  };
}

/** The state at the start, and after each round. Nothing of the next round has run when its first event is heard. */
function onState(emit: Emit): Listener {
  let hasChanged = true;
  return (event, run) => {
    if (event.event === "run_resume" || (event.event === "done" && isOwnNode(event.node))) hasChanged = true;
    const isBetweenRounds =
      event.event === "run_pause" ||
      event.event === "run_end" ||
      (event.event === "start" && isOwnNode(event.node));
    if (!hasChanged || !isBetweenRounds) return;
    hasChanged = false;
    emit(run.state);
  };
}

/** Each node's and each worker's update. A sub-agent's is the shared fields that it wrote, as they end up. */
function onUpdate(emit: (node: string, update: Json, event: RunEvent & { task: number }) => void): Listener {
  const writtenInside = new Map<string, Set<string>>();
  return (event, run) => {
    if (event.event === "result" && !event.derived && !isRouter(event.node)) {
      const [top = "", inner, deeper] = event.node.split("/");
      const { writes, value } = event;
      if (inner === undefined || (deeper === undefined && /^\d+$/.test(inner)))
        emit(nodeOf(top), writes ? Object.fromEntries(writes) : value, event);
      else
        writtenInside.set(
          top,
          new Set([...(writtenInside.get(top) ?? []), ...(writes ?? []).map(([name]) => name)]),
        );
    }
    const written = event.event === "done" && writtenInside.get(event.node);
    if (!written) return;
    writtenInside.delete(event.node);
    const shared = Object.entries(run.state).filter(([name]) => written.has(name));
    emit(nodeOf(event.node), shared.length > 0 ? Object.fromEntries(shared) : null, event);
  };
}

/** A model's tokens, and the messages that nodes write which no model streamed. */
function onMessage(emit: Emit): Listener {
  const streaming = new Set<number>();
  return (event) => {
    if (event.event !== "token" && event.event !== "result") return;
    const source = { langgraph_node: nodeOf(event.node), node: event.node };
    if (event.event === "token") {
      streaming.add(event.task);
      if (event.kind === "text") emit([{ role: "assistant", content: event.text }, source]);
      return;
    }
    const hasStreamed = streaming.delete(event.task);
    const written = event.writes?.find(([name]) => name === "messages")?.[1];
    for (const message of isList(written) ? written : [])
      if (!(hasStreamed && isObject(message) && message.role === "assistant")) emit([message, source]);
  };
}

function debug(emit: Emit): Listener {
  let [step, at] = [0, 0];
  const tell = (type: string, payload: JsonObject): void =>
    emit({ type, step, timestamp: new Date(at).toISOString(), payload });
  const states = onState((values) => tell("checkpoint", { values }));
  const updates = onUpdate((name, result, { task }) =>
    tell("task_result", { id: task, name, result, error: null }),
  );
  return (event, run) => {
    at = event.at;
    states(event, run);
    updates(event, run);
    if (event.event === "start" && isOwnNode(event.node)) {
      step = event.round ?? step + 1;
      tell("task", { id: event.task, name: nodeOf(event.node), input: run.state });
    } else if (event.event === "failure" && isOwnNode(event.node))
      tell("task_result", {
        id: event.task,
        name: nodeOf(event.node),
        result: null,
        error: event.error.message,
      });
  };
}
