import type { Readable, Writable } from "node:stream";
import {
  createRuntime,
  type GraphSource,
  type LoadOptions,
  load,
  type RunOptions,
  type RunResult,
  type Runtime,
} from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { IDENTITY } from "../identity.ts";
import type { Serving } from "./call.ts";
import { ClientRuns } from "./client-runs.ts";
import { type HandlerOptions, httpHandler, type McpHandler } from "./http.ts";
import { type Listening, type ListenOptions, listen } from "./listen.ts";
import { Tickets } from "./tickets.ts";
import { addTools, nameTools } from "./tools.ts";

export type { HandlerOptions, Listening, ListenOptions, McpHandler };

export interface ServeOptions extends LoadOptions {
  /** Runs the graphs, and stays yours to close. Default: one with no providers and a store in memory. */
  runtime?: Runtime;
  /** For every run. */
  run?: Pick<RunOptions, "namespace" | "vars" | "model" | "env">;
  /** After this long, a call gives the id of its run and returns. Default: 50, or no limit if it asked for progress. */
  waitSeconds?: number;
  /** Tells a person how to answer, where the client cannot ask them. */
  howToAnswer?(result: RunResult): string;
  /** Signs the questions put to clients. Give 32 bytes or more if several processes share an address. */
  secret?: string;
}

export interface GraphServer {
  /** The names of the graphs' tools, in order. */
  readonly tools: readonly string[];
  /** Adds the tools to a server of your own. */
  addTo(server: McpServer): void;
  /** Streamable HTTP, on web standards. */
  handler(options?: HandlerOptions): McpHandler;
  listen(options?: ListenOptions): Promise<Listening>;
  /** Serves one client, and resolves when it leaves. Nothing else may write to `output`. */
  stdio(input?: Readable, output?: Writable): Promise<void>;
}

/** Makes a tool of each graph, for clients of the 2025 protocol and of revision 2026-07-28. */
export async function serveGraphs(
  sources: readonly GraphSource[],
  options: ServeOptions = {},
): Promise<GraphServer> {
  checkOptions("serveGraphs()", options, [
    "formats",
    "read",
    "searchPaths",
    "runtime",
    "run",
    "waitSeconds",
    "howToAnswer",
    "secret",
  ]);
  checkOptions('"run" of serveGraphs()', options.run, ["namespace", "vars", "model", "env"]);
  const { formats, read, searchPaths } = options;
  const graphs = nameTools(
    await Promise.all(sources.map((source) => load(source, { formats, read, searchPaths }))),
  );
  const serving: Serving = {
    graphs,
    runs: new ClientRuns(
      options.runtime ?? createRuntime({ formats, read, searchPaths }),
      [...graphs.values()],
      options.run,
    ),
    tickets: new Tickets(options.secret),
    waitSeconds: options.waitSeconds,
    howToAnswer: options.howToAnswer,
  };
  const newServer = (): McpServer => {
    const server = new McpServer(IDENTITY, {
      capabilities: { tools: { listChanged: false }, resources: { listChanged: false } },
    });
    addTools(server, serving);
    return server;
  };
  return {
    tools: [...graphs.keys()],
    addTo: (server) => addTools(server, serving),
    handler(settings = {}) {
      checkOptions("handler()", settings, ["token", "allowedHosts"]);
      return httpHandler(newServer, settings);
    },
    listen: (settings = {}) => listen(newServer, settings),
    async stdio(input = process.stdin, output = process.stdout) {
      const connection = serveStdio(newServer, { transport: new StdioServerTransport(input, output) });
      await new Promise((resolve) => {
        // The client may have left while the graphs were loading.
        if (input.readableEnded || input.destroyed) resolve(undefined);
        input.once("end", resolve).once("close", resolve);
        output.once("error", resolve);
      });
      await connection.close();
    },
  };
}
