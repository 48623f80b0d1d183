import { loopDesigner, RunRecorder } from "@graph/formats/loop-designer";
import { createRuntime, load } from "@graph/runtime";

export const node = (primitive, config = {}, keys = {}) => ({ primitive, config, ...keys });
export const prompt = (text = "Be brief.") => node("prompt", { text });
export const research = (task, keys = {}) => node("research", { task }, keys);
export const act = (task, keys = {}) => node("act", { task }, keys);
export const parallel = (branches, keys = {}) => node("parallel", {}, { branches, ...keys });
export const route = (arms, config, keys = {}) =>
  node(
    "route",
    { decider: "llm", options: Object.fromEntries(arms.map((arm) => [arm, `Go to ${arm}`])), ...config },
    keys,
  );

/** `a>b>c` is two data edges, and `c~a*2` a control edge with two passes. */
export function doc(nodes, wiring = "", rest = {}) {
  const edges = wiring.split(" ").flatMap((word) => {
    const [, from, to, passes] = /^(.+)~(.+)\*(\d+)$/.exec(word) ?? [];
    if (from) return { from, to, type: "control", max_passes: Number(passes) };
    const ids = word.split(">");
    return ids.slice(1).map((id, at) => ({ from: ids[at], to: id }));
  });
  return { nodes, edges, ...rest };
}

export const FAIL = { decision: "fail", feedback: "too thin" };
export const PASS = { decision: "pass", feedback: "fine" };

/** Runs offline unless `vars` says otherwise. `executor` takes the place of the echo, and may return nothing to be one. */
export async function play(
  document,
  { executor, vars, input = "Explain tides.", onEvent, designer: settings, ...options } = {},
) {
  const designer = loopDesigner({ tools: {}, model: "test/model", ...settings });
  const tasks = [];
  designer.register("executor", "spy", async (given, context) => {
    tasks.push(given);
    return (await executor?.(given, context)) ?? `ECHO[${given.task.id}]: ${given.task.description}`;
  });
  const formats = [designer];
  const graph = await load(document, { formats });
  const runtime = createRuntime({ formats, ...(!options.providers && { mock: {} }), ...options });
  const recorder = new RunRecorder(graph.plan);
  const result = await runtime.run(graph, input, {
    vars: vars ?? { preset: "offline", executor: "spy" },
    onEvent(event) {
      recorder.hear(event);
      onEvent?.(event, recorder);
    },
  });
  const { record } = recorder;
  const named = (name) => record.events.filter(({ event }) => event === name);
  return {
    ...record,
    result,
    runtime,
    graph,
    tasks,
    named,
    started: named("start")
      .map((event) => event.node)
      .join(" "),
    of: (id) =>
      record.events
        .filter((event) => event.node === id)
        .map(({ event }) => event)
        .join(" "),
  };
}

/** A provider named `test`. A reply is text, an object for JSON, `{ call }` for a tool call, or an error to throw. */
export function provider(answer) {
  const requests = [];
  return {
    apiVersion: 1,
    name: "test",
    requests,
    async *stream(request) {
      const position = requests.push(structuredClone(request)) - 1;
      const reply = Array.isArray(answer) ? answer[Math.min(position, answer.length - 1)] : answer(request);
      if (reply instanceof Error) throw reply;
      if (reply.call) yield { type: "tool_call", id: `c${position}`, name: reply.call, args: {} };
      else yield { type: "text", text: typeof reply === "string" ? reply : JSON.stringify(reply) };
      yield {
        type: "finish",
        reason: reply.call ? "tool_calls" : "stop",
        usage: { inputTokens: 1, outputTokens: 1 },
      };
    },
  };
}

export const contents = (messages) => messages.map(({ content }) => content);
