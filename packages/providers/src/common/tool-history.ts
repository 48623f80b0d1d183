import type { Message } from "@graph/runtime";

export interface CallRules {
  /** The ids that the vendor takes. Every vendor takes nine letters and digits. */
  ids: RegExp;
  /** A reply with `parts` is this model's own, and must go back as it came. */
  keepsOwn: boolean;
}

/** Those of both Anthropic and OpenAI. */
const USUAL_RULES: CallRules = { ids: /^[\w-]{1,64}$/, keepsOwn: true };

const fittingName = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

/**
 * Gives every call an id of its own and a name that the vendor takes. Other vendors write longer ids, other characters,
 * or the same id in every turn, and a model can make up any name. A message comes out the same whatever follows it.
 */
export function withFittingCalls(
  messages: readonly Message[],
  { ids, keepsOwn }: CallRules = USUAL_RULES,
): Message[] {
  const taken = new Set<string>();
  let unanswered: { given: string; id: string }[] = [];

  function fittingId(given: string): string {
    let id = given;
    for (let number = taken.size; !ids.test(id) || taken.has(id); number++)
      id = `call${number.toString(36).padStart(5, "0")}`;
    return id;
  }

  return messages.map((message): Message => {
    if (message.role === "tool") {
      const at = unanswered.findIndex(({ given }) => given === message.callId);
      if (at < 0) return message;
      return {
        ...message,
        callId: unanswered.splice(at, 1)[0]?.id as string,
        name: fittingName(message.name),
      };
    }
    if (message.role === "user" || !message.toolCalls) return message;
    unanswered = [];
    const toolCalls = message.toolCalls.map((call) => {
      const fitted =
        keepsOwn && message.parts ? call : { ...call, id: fittingId(call.id), name: fittingName(call.name) };
      taken.add(fitted.id);
      unanswered.push({ given: call.id, id: fitted.id });
      return fitted;
    });
    return { ...message, toolCalls };
  });
}
