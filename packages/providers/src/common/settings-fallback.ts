import type { ModelRequest } from "@graph/runtime";
import type { Endpoint } from "./endpoint.ts";
import { complaintOf } from "./errors.ts";

type Settings = Pick<ModelRequest, "thinking" | "effort" | "temperature">;

const ABOUT_EFFORT =
  /reasoning.?effort|reasoning (value|is mandatory)|support thinking|thinking.?(level|budget|is not)|only works in thinking|(invalid|unsupported) value: .(none|minimal|xhigh|max)\b/i;
const ABOUT_THE_VALUE = /must be one of|(allowed|supported) values/i;
const NO_TEMPERATURE = /unsupported (parameter|value): .?temperature/i;
/** Azure's, from GPT-5.4 on. The later models reason unless they are told not to. */
export const NO_TOOLS_WHILE_REASONING = /function tools with reasoning_effort/i;

/** After the last of these comes the model's own default. */
const NEXT_EFFORT = new Map([
  ["none", "low"],
  ["minimal", "low"],
  ["max", "xhigh"],
  ["xhigh", "high"],
]);

/**
 * Sends a request again with the nearest settings that the model takes. Efforts differ from model to model, and no
 * table has them all. A refused request is free.
 */
export class SettingsFallback {
  readonly #accepted = new Map<string, Settings>();

  async send<T>(
    { baseUrl }: Endpoint,
    request: ModelRequest,
    send: (request: ModelRequest) => Promise<T>,
  ): Promise<T> {
    const { model, thinking, effort, temperature, tools } = request;
    const key = JSON.stringify([baseUrl, model, thinking, effort, temperature, tools.length > 0]);
    const tried: Settings[] = [];
    let settings = this.#accepted.get(key) ?? { thinking, effort, temperature };
    let refusal: unknown;
    for (;;) {
      try {
        const response = await send({ ...request, ...settings });
        if (tried.length > 0) this.#accepted.set(key, settings);
        return response;
      } catch (thrown) {
        const change = changeFor(complaintOf(thrown) ?? "", request, settings);
        if (!change) throw thrown;
        refusal ??= thrown;
        tried.push(settings);
        settings = { ...settings, ...change };
        if (tried.some((each) => JSON.stringify(each) === JSON.stringify(settings))) throw refusal;
      }
    }
  }
}

/** An effort or a temperature that the node states is changed only for a listed model. */
function changeFor(complaint: string, asked: ModelRequest, sent: Settings): Settings | undefined {
  const isListed = asked.facts?.thinking !== undefined;
  if (NO_TEMPERATURE.test(complaint)) return isListed ? { temperature: undefined } : undefined;
  if (NO_TOOLS_WHILE_REASONING.test(complaint)) {
    if (asked.thinking || (asked.effort ?? "none") !== "none") return undefined;
    return { thinking: undefined, effort: sent.effort === "none" ? undefined : "none" };
  }
  if (!ABOUT_EFFORT.test(complaint) || (asked.effort !== undefined && !isListed)) return undefined;
  if (sent.effort !== undefined) {
    const effort = NEXT_EFFORT.get(sent.effort);
    return { effort, thinking: effort && sent.thinking ? sent.thinking : undefined };
  }
  if (sent.thinking === undefined) return undefined;
  if (!sent.thinking) return { thinking: undefined, effort: "low" };
  if (sent.thinking !== true) return { thinking: true };
  // A server that does not know the field may think if it is asked in another way, so its refusal stands.
  return isListed || ABOUT_THE_VALUE.test(complaint) ? { thinking: undefined } : undefined;
}
