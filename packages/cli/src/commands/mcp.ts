import type { GraphServer } from "@graph/mcp/server";
import type { RunResult } from "@graph/runtime";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { RuntimeFlags } from "../flags.ts";
import { instructions } from "../people/instructions.ts";
import { note } from "../print/streams.ts";
import { type Channel, ownChannel, relaunch } from "../running/channel.ts";
import type { LoopDesignerFlags } from "../running/loop-designer.ts";
import { untilStopped } from "../running/serving.ts";
import { absoluteStore } from "../running/store-address.ts";
import { explainToken, tokenFrom, withTokenAdvice } from "../running/token.ts";

interface Flags extends RuntimeFlags, LoopDesignerFlags {
  http?: boolean;
  host?: string;
  port?: number;
  token?: string | false;
  allowHost?: string[];
  model?: string;
  wait?: number;
}

const TOKEN_VARIABLE = "GRAPH_MCP_TOKEN";
const DEFAULT_PORT = 8001;

export default async function mcp(sources: string[], flags: Flags): Promise<ExitCode> {
  const { http, host, port, token, allowHost } = flags;
  if (http) return serve(sources, flags);
  if ((host ?? port ?? token ?? allowHost) !== undefined)
    throw usageError("--host, --port, --token, --no-token and --allow-host are for --http.");
  const channel = ownChannel();
  return channel ? serve(sources, flags, channel) : relaunch();
}

async function serve(sources: string[], flags: Flags, channel?: Channel): Promise<ExitCode> {
  // The process that only relays stdio needs none of these.
  const [
    { serveGraphs },
    { formatDiagnostic },
    { loadToRun, withPreset },
    { withRuntime },
    { checkServedModel },
  ] = await Promise.all([
    import("@graph/mcp/server"),
    import("@graph/spec"),
    import("../running/loop-designer.ts"),
    import("../running/runtime.ts"),
    import("../running/served-model.ts"),
  ]);
  const graphs = await Promise.all(sources.map((source) => loadToRun(source, flags)));
  checkServedModel(
    flags,
    graphs.map(({ plan }) => plan),
  );
  for (const warning of graphs.flatMap(({ diagnostics = [] }) => diagnostics))
    note(formatDiagnostic(warning), "yellow");

  const stopped = untilStopped();
  return withRuntime(flags, async (runtime) => {
    const server = await serveGraphs(graphs, {
      runtime,
      run: { model: flags.model, vars: withPreset(undefined, flags) },
      waitSeconds: flags.wait,
      howToAnswer: (result) => howToAnswer(result, flags),
    });
    const listening = channel ? undefined : await listen(server, flags);
    if (!flags.quiet)
      note(`Serving ${server.tools.join(", ")} ${listening ? `at ${listening.url}` : "over stdio"}`);
    if (listening && !flags.quiet) explainToken(listening);
    await (channel ? Promise.race([stopped, server.stdio(channel.input, channel.output)]) : stopped);
    await listening?.close();
    return EXIT.done;
  });
}

function listen(server: GraphServer, flags: Flags): ReturnType<GraphServer["listen"]> {
  const { host, port = DEFAULT_PORT, allowHost } = flags;
  const token = tokenFrom(flags.token, TOKEN_VARIABLE);
  return server.listen({ host, port, token, allowedHosts: allowHost }).catch((error) => {
    throw withTokenAdvice(error, token, TOKEN_VARIABLE);
  });
}

/** The person's shell is in some other folder. */
function howToAnswer(result: RunResult, { store, durability }: Flags): string {
  if (store !== "memory") return instructions(result, { store: absoluteStore(store), durability });
  return "This server keeps its runs in memory, so only a client that supports elicitation can answer. Start it without --store memory.";
}
