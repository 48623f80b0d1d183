import type { Message } from "@graph/runtime";

/** What both Anthropic and OpenAI take as a call's id, and as a tool's name. */
const FITS = /^[\w-]{1,64}$/;

const fittingName = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

/**
 * Gives every call an id of its own and a name that the vendor takes. Other vendors write longer ids, other characters,
 * or the same id in every turn, and a model can make up any name. A message comes out the same whatever follows it.
 */
export function withFittingCalls(messages: readonly Message[]): Message[] {
  const taken = new Set<string>();
  let unanswered: { given: string; id: string }[] = [];

  function fittingId(given: string): string {
    let id = given;
    for (let number = taken.size; !FITS.test(id) || taken.has(id); number++) id = `call_${number}`;
    return id;
  }

  return messages.map((message): Message => {
    if (message.role === "tool") {
      const at = unanswered.findIndex(({ given }) => given === message.callId);
      return at < 0 ? message : { ...message, callId: unanswered.splice(at, 1)[0]?.id as string };
    }
    if (message.role === "user" || !message.toolCalls) return message;
    unanswered = [];
    const toolCalls = message.toolCalls.map((call) => {
      // A reply with `parts` is this model's own, and must go back as it came.
      const fitted = message.parts ? call : { ...call, id: fittingId(call.id), name: fittingName(call.name) };
      taken.add(fitted.id);
      unanswered.push({ given: call.id, id: fitted.id });
      return fitted;
    });
    return { ...message, toolCalls };
  });
}
