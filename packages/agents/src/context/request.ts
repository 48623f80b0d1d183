import type { Agent } from "../config/agent.ts";
import type { Compressed } from "./compress.ts";
import type { Entry } from "./entry.ts";
import type { Marked } from "./fit.ts";

/** Each is sent again on every turn, so only the newest are. */
const MOST_MEDIA = 8;

function messagesOf({ role, text: content, call, media, isExempt }: Entry, isOld: boolean): Marked[] {
  if (role === "system") return [{ role: "user", content, isSystem: true, isExempt }];
  const marks = isExempt ? { isExempt } : isOld && { isOld };
  if (role !== "tool" || !call)
    return [
      { role: role === "assistant" ? role : "user", content, ...(media?.length && { media }), ...marks },
    ];
  return [
    { role: "assistant", content: "", toolCalls: [call], ...marks },
    { role, callId: call.id, name: call.name, content, ...marks },
  ];
}

/** The messages of a turn, with the instructions where the agent's mode puts them. */
export function arrange(
  { system_prompt_mode: mode }: Agent,
  compressed: Compressed,
  loaded: readonly string[],
  latest: readonly Entry[],
): Marked[] {
  const { checkpoint, history } = compressed;
  const instructions = compressed.system.map((entry) => ({ ...entry, isExempt: true }));
  const note = (text: string): Entry => ({ role: "system", text });
  const recap = checkpoint ? [note(`Summary of the conversation so far:\n${checkpoint}`)] : [];
  const volatile = loaded.map(note);

  let before: Entry[];
  if (mode === "interleaved") {
    const waiting = instructions.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0));
    const olderThan = ({ at = 0 }: Pick<Entry, "at">): Entry[] =>
      waiting.splice(0, waiting.findLastIndex((entry) => (entry.at ?? 0) <= at) + 1);
    before = [
      ...olderThan({}),
      ...recap,
      ...history.flatMap((entry) => [...olderThan(entry), entry]),
      ...waiting,
      ...volatile,
    ];
  } else if (mode === "merged") before = [...instructions, ...recap, ...volatile, ...history];
  else before = [...instructions, ...recap, ...history, ...volatile];

  let allowance = MOST_MEDIA;
  return [
    ...before.flatMap((entry) => messagesOf(entry, true)),
    ...latest.flatMap((entry) => messagesOf(entry, false)),
  ]
    .reverse()
    .map((message) => {
      if (!message.media) return message;
      const media = allowance > 0 ? message.media.slice(-allowance) : [];
      allowance -= media.length;
      return { ...message, media };
    })
    .reverse();
}

/** Takes the instructions at the start out as the request's own: all of them in one, or only the first. */
export function withSystem(
  messages: readonly Marked[],
  isMerged: boolean,
): { system?: string; messages: Marked[] } {
  const leading = messages.findIndex((message) => !(message.role === "user" && message.isSystem));
  const taken = isMerged ? leading : Math.min(leading, 1);
  const system = messages
    .slice(0, taken)
    .map(({ content }) => content)
    .join("\n\n");
  return { ...(system && { system }), messages: messages.slice(taken) };
}
