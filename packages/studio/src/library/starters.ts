const AGENT = `graph: 1
description: Answers a question.

input:
  question: string

defaults:
  model: anthropic/claude-haiku-4-5

nodes:
  answer:
    type: agent
    prompt: "{{ input.question }}"
`;

const REVIEWED = `graph: 1
description: Writes a draft, and asks a person before it is used.

input:
  brief: string

defaults:
  model: anthropic/claude-haiku-4-5

nodes:
  write:
    type: agent
    prompt: "{{ input.brief }} {{ results.review.note }}"
    next: review

  review:
    type: human
    prompt: "{{ results.write }}"
    form:
      note?: string
    max_visits: 3
    on_exhausted: accept
    next: { accept: done, revise: write }

  done:
    type: output
    value: "{{ results.write }}"
`;

function loopDesigner(name: string): string {
  return `${JSON.stringify({ name, version: "1.0", budget: 30, nodes: {}, edges: [] }, null, 2)}\n`;
}

export interface Starter {
  label: string;
  extension: string;
  text(name: string): string;
}

/** Each is valid or has no nodes, since the server creates no other file. */
export const STARTERS: readonly [Starter, ...Starter[]] = [
  { label: "One agent", extension: ".graph.yaml", text: () => AGENT },
  { label: "A draft that a person reviews", extension: ".graph.yaml", text: () => REVIEWED },
  { label: "An empty Loop Designer document", extension: ".json", text: loopDesigner },
];
