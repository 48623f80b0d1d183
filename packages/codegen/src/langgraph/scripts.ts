import type { Agent } from "@graph/formats/spec/graphforge";
import { textFields } from "@graph/formats/spec/internal";
import { conversationsOf, type Layout } from "./layout.ts";
import { GENERATED } from "./module.ts";
import { bracketed, docstring, stacked, str } from "./syntax.ts";

const isAsync = ({ nodes }: Agent): boolean =>
  nodes.some((node) => (node.kind === "child" ? isAsync(node.agent) : "isAsync" in node && node.isAsync));

/** A script that runs from any folder, and reads `.env` before any of the user's code is imported. */
function script(layout: Layout, about: string, imports: string[], helpers: string[], body: string): string {
  const depth = layout.generated.main.module.split(".").length - 1;
  return `${GENERATED}
${docstring(about)}

${[...imports, "import sys", "from pathlib import Path"].join("\n")}

if __name__ == "__main__" and not __package__:
    # Python puts this script's folder first, and imports start from the project's root.
    sys.path[0] = str(Path(__file__).resolve().parents[${depth}])

from dotenv import find_dotenv, load_dotenv

load_dotenv(find_dotenv(usecwd=True) or find_dotenv())

from ${layout.generated.graph.module} import app  # noqa: E402
from ${layout.support("cli").module} import ${helpers.join(", ")}  # noqa: E402


${body}
`;
}

export function mainSource(layout: Layout): string {
  const { agent } = layout;
  const conversations = conversationsOf(agent);
  const properties = Object.fromEntries(
    agent.state.fields.map(({ name, pythonType }) => [name, { description: pythonType }]),
  );
  const filled = textFields(conversations, { properties });
  const list = (keyword: string, isConversation: boolean): string =>
    bracketed(
      `${keyword}=[`,
      filled.filter((name) => conversations.includes(name) === isConversation).map(str),
      "]",
    );
  const args = [
    "app",
    "__file__",
    list("text_fields", false),
    list("conversations", true),
    `stream_mode=${str(agent.streamMode ?? "updates")}`,
  ];
  const [sync, stream, start] = isAsync(agent)
    ? ["async ", "astream", "asyncio.run(main())"]
    : ["", "stream", "main()"];
  const body = `${sync}def main() -> None:
    ${stacked("run = Run(", args, ")").replaceAll("\n", "\n    ")}
    ${sync}for chunk in app.${stream}(run.input, run.config, stream_mode=run.modes):
        run.show(*chunk)
    run.finish()


if __name__ == "__main__":
    ${start}`;
  const about = `Runs ${agent.name}, and prints its progress. See --help.`;
  return script(layout, about, sync ? ["import asyncio"] : [], ["Run"], body);
}

export function historySource(layout: Layout): string {
  const body = `def history(thread: str) -> list:
    """The thread's checkpoints, oldest first. Each has \`values\`, \`next\` and \`config\`."""
    return list(app.get_state_history(config_of(thread)))[::-1]


async def replay(thread: str, checkpoint: str) -> dict:
    """Runs again what followed a checkpoint, and gives the state. The earlier history is kept."""
    return await app.ainvoke(None, config_of(thread, checkpoint))


if __name__ == "__main__":
    inspect_history(app, __file__, history, replay)`;
  const about = `Lists the checkpoints of a thread of ${layout.agent.name}, or replays from one. See --help.`;
  return script(layout, about, [], ["config_of", "inspect_history"], body);
}
