import type { JsonObject } from "@graph/spec/json";

const node = (primitive: string, config: JsonObject = {}, keys: JsonObject = {}): JsonObject => ({
  primitive,
  config,
  ...keys,
});

const chain = (...ids: string[]): JsonObject[] =>
  ids.slice(1).map((to, index) => ({ from: ids[index] as string, to, type: "data" }));

const control = (from: string, to: string, passes: number): JsonObject => ({
  from,
  to,
  type: "control",
  max_passes: passes,
});

const branch = (name: string, id: string, task: string): JsonObject => ({
  name,
  budget: 10,
  graph: { nodes: { [id]: node("research", { task }, { budget: 10 }) }, edges: [] },
});

const sample = (name: string, description: string, keys: JsonObject): JsonObject => ({
  name,
  description,
  version: "1.0",
  ...keys,
});

const ON_THE_WEB =
  "Search the web for what is known about the goal. Give each finding with its URL, and change nothing.";
const IN_FILES =
  "Look through the local files for anything that bears on the goal. Give each finding with its path, and change nothing.";

/** By id. Each of the first six adds one feature to those before it. */
export const SAMPLES: Readonly<Record<string, JsonObject>> = {
  "sample-hello": sample("Hello", "The smallest graph: a prompt sets the tone, and an act answers.", {
    budget: 15,
    nodes: {
      frame: node("prompt", { text: "Use plain words, and get straight to the point." }),
      answer: node("act", { task: "Reply to the goal in a few sentences." }),
    },
    edges: chain("frame", "answer"),
  }),

  "sample-pipeline": sample(
    "Pipeline",
    "Research, a plan, and an act that carries it out. The research may fail.",
    {
      budget: 20,
      nodes: {
        gather: node(
          "research",
          { task: "Find the facts that the goal depends on, and change nothing." },
          { budget: 8, on_failure: "skip" },
        ),
        outline: node("plan"),
        ship: node("act", {}, { budget: 12 }),
      },
      edges: chain("gather", "outline", "ship"),
    },
  ),

  "sample-critique": sample(
    "Critique",
    "A critic sends the draft back, up to three times, with what to mend.",
    {
      budget: 24,
      nodes: {
        frame: node("prompt", {
          text: "Your drafts will be reviewed. When one comes back, mend every point raised.",
        }),
        draft: node("act", { task: "Write the full text that the goal asks for." }),
        judge: node("critic"),
      },
      edges: [...chain("frame", "draft", "judge"), control("judge", "draft", 3)],
    },
  ),

  "sample-fanout": sample(
    "Fan-out",
    "Two branches research at once. An act with retries writes it up, and a gate may ask for one more draft.",
    {
      budget: 32,
      max_parallel: 2,
      nodes: {
        fanout: node(
          "parallel",
          {},
          { branches: [branch("web", "web_research", ON_THE_WEB), branch("kb", "kb_research", IN_FILES)] },
        ),
        join: node("merge", { labeled: true }),
        compose: node(
          "act",
          { task: "Turn the findings above into one answer, and say where they disagree." },
          { on_failure: "retry(2)" },
        ),
        judge: node("critic"),
        signoff: node("gate"),
      },
      edges: [...chain("fanout", "join", "compose", "judge", "signoff"), control("signoff", "compose", 1)],
    },
  ),

  "sample-supervisor": sample("Supervisor", "The model picks one of two specialists, and says why.", {
    budget: 13,
    nodes: {
      dispatch: node("route", {
        decider: "llm",
        options: {
          "web-dig": "The goal is a question of fact.",
          "code-run": "The goal is a program to write or change.",
        },
        fallback: "web-dig",
      }),
      "web-dig": node("research", { task: ON_THE_WEB }, { budget: 10 }),
      "code-run": node(
        "act",
        { task: "Write the code that the goal asks for, and say how to run it." },
        { budget: 12 },
      ),
    },
    edges: [...chain("dispatch", "web-dig"), ...chain("dispatch", "code-run")],
  }),

  "sample-manual-route": sample(
    "Manual route",
    "A route that is pinned to one arm, so that choosing costs nothing.",
    {
      budget: 6,
      nodes: {
        dispatch: node(
          "route",
          {
            decider: "manual",
            options: { notes: "Explain it in prose.", blueprint: "Lay it out as steps." },
            pinned: "notes",
          },
          { budget: 0 },
        ),
        notes: node("act", { task: "Explain the subject of the goal to someone who is new to it." }),
        blueprint: node("plan"),
      },
      edges: [...chain("dispatch", "notes"), ...chain("dispatch", "blueprint")],
    },
  ),

  "killer-research": sample(
    "Deep research",
    "Researches the web and local files at once, writes a sourced answer, and revises it up to twice.",
    {
      budget: 44,
      max_parallel: 2,
      nodes: {
        fanout: node(
          "parallel",
          {},
          {
            branches: [
              branch("web", "web_research", ON_THE_WEB),
              branch("local", "local_research", IN_FILES),
            ],
          },
        ),
        join: node("merge", { labeled: true }),
        do: node(
          "act",
          { task: "Meet the goal from the findings above, with the source of each claim beside it." },
          { budget: 8 },
        ),
        judge: node("critic"),
      },
      edges: [...chain("fanout", "join", "do", "judge"), control("judge", "do", 2)],
    },
  ),
};
