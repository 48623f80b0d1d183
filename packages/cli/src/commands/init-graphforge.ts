import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { writeNewFiles } from "../authoring/new-files.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { commandLine } from "../print/command-line.ts";
import { printNextSteps } from "../print/next-steps.ts";

const AGENT = "configs/agents/agent.yaml";

const FILES = {
  "configs/config.yaml": `# Defaults for every agent of this project.
models:
  chat:
    name: gpt-4o
    temperature: 0.5
  embedding:
    name: text-embedding-3-small
    provider: openai

# What context.retrieve() searches.
vector_store:
  name: qdrant
  url: http://localhost:6333
  collection: documents-${randomBytes(4).toString("hex")} # Projects that give the same name share all of it.

# What "graph ingest" puts there.
ingestion:
  urls: []
`,
  [AGENT]: `version: "1.0"

graph:
  source_dir: agent # Modules are found here, from the folder that holds configs/.
  state_fields:
    messages: List[BaseMessage]
  memory:
    type: in_memory

nodes:
  respond:
    module: graphs.nodes.respond
    function: respond
    chains: [assistant]
    description: Replies to the conversation so far.

chains:
  assistant:
    prompt: assistant # templates/assistant.prompt

edges:
  - { type: standard, start: START, end: respond }
  - { type: standard, start: respond, end: END }
`,
  "templates/assistant.prompt": "Answer in two sentences at most.\n",
  "agent/graphs/nodes/respond.ts": `interface Message {
  role: string;
  content: string;
}

interface Context {
  chains: { assistant: { reply(conversation: Message[]): Promise<Message> } };
}

/** A node takes the state, and gives the fields to write. */
export async function respond(state: { messages: Message[] }, { chains }: Context) {
  return { messages: [await chains.assistant.reply(state.messages)] };
}
`,
};

export default async function initGraphForge(folder: string, { json }: JsonFlag): Promise<ExitCode> {
  const files = new Map(Object.entries(FILES).map(([path, text]) => [join(folder, path), text]));
  await writeNewFiles(files, "Choose another folder.");

  const agent = join(folder, AGENT);
  const run = ["run", agent, "-i", "Why is the sky blue?"];
  printNextSteps(
    [...files.keys()],
    {
      validate: ["Check it", commandLine("validate", agent)],
      dry: ["Follow its wiring, with no model or code", commandLine(...run, "--dry-run")],
      real: [
        "Run it on a real model, with OPENAI_API_KEY in the environment or in .env",
        commandLine(...run),
      ],
    },
    json,
  );
  return EXIT.done;
}
