import { load } from "@graph/runtime";

/** As a plan, so that a child process need not check it again. */
export async function graphOf(yaml: string): Promise<object> {
  const { plan } = await load(`graph: 1\nname: test\n${yaml}`);
  return { plan };
}

export const FIVE_IN_A_ROW = `
nodes:
  a: { type: code, next: b }
  b: { type: code, next: c }
  c: { type: code, next: d }
  d: { type: code, next: e }
  e: { type: code }
finally: { type: tool, tool: lookup }`;

export const APPROVAL = `
nodes:
  ask: { type: human, prompt: "Ship it?", next: { approve: ship, reject: [] } }
  ship: { type: code }`;

export const CHAT = `
state: { chat: { type: any, reduce: messages, scope: thread } }
nodes:
  reply: { type: agent, model: fake/model, prompt: "{{ input.task }}", history: chat }`;

/** Each visit returns a text of this length, which is appended to a list. */
export const appending = (steps: number, bytes: number): string => `
state: { log: { type: [string], reduce: append } }
nodes:
  a:
    type: code
    with: { value: { choice: more, text: ${"x".repeat(bytes)} } }
    set: { log: "{{ result.text }}" }
    max_visits: ${steps}
    on_exhausted: stop
    next: { more: a, stop: [] }`;
