import type { JsonSchema } from "@graph/spec";

/** The fields that a text fills: the conversation and `question`, as in GraphForge's entry script, or else the first text. */
export function textFields(conversations: readonly string[], { properties = {} }: JsonSchema): string[] {
  const names = Object.keys(properties);
  const conversation = conversations.includes("messages") ? ["messages"] : conversations.slice(0, 1);
  const usual = names.filter((name) => name === "question" || conversation.includes(name));
  const isText = (name: string): boolean =>
    /^(str|Optional\[str\])$/.test(properties[name]?.description ?? "");
  return usual.length > 0 ? usual : names.filter(isText).slice(0, 1);
}
