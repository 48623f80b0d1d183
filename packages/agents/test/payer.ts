import type { Received } from "../../providers/test/strict/server.ts";
import { said, toolScript } from "./support.ts";

export const PAY = { "bin/ag-tool-pay": toolScript("pay", "cat >> paid; echo >> paid; printf receipt") };
export const PAYER = { tools: ["ag-tool-pay"] };
export const has = (request: Received, word: string): boolean => said(request).join().includes(word);
export const failure = (status: number, body = "No.") => ({ http: { status, body } });

/** Answers with the inputs that came after its last answer. */
export function listing({ body: { messages } }: Received) {
  const from = messages.findLastIndex(({ role, content }) => role === "assistant" && content) + 1;
  const asked = messages.slice(from).filter(({ role }) => role === "user");
  return { text: asked.map(({ content }) => content).join(" ") };
}

/** Pays for each order that it has not been told is paid. */
export function paying(request: Received) {
  const { messages } = request.body;
  const calls = JSON.stringify(messages.flatMap(({ tool_calls = [] }) => tool_calls));
  const due =
    listing(request)
      .text.match(/order\d/g)
      ?.filter((order) => !calls.includes(order)) ?? [];
  return due.length > 0
    ? { toolCalls: due.map((text) => ({ name: "pay", args: { text } })) }
    : listing(request);
}
