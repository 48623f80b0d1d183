import type { Command, Option } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

const tokenOptions = (variable: string, kind: string): Option[] => [
  option("--token <token>", `the bearer token (default: ${variable}, or one kept in .graph/${kind}.token)`),
  option("--no-token", "let every user and program on this machine call it; on loopback alone"),
];

export function defineMcp(program: Command, define: Define): void {
  const mcp = [
    option("--http", "serve streamable HTTP, in place of stdio"),
    option("--port <port>", "the port (default: 8001); 0 is any that is free").argParser(flags.port),
    option("--host <address>", "the address (default: 127.0.0.1)"),
    ...tokenOptions("GRAPH_MCP_TOKEN", "mcp"),
    flags.repeatable("--allow-host <name>", "accept this name in Host and Origin"),
    option("--wait <seconds>", "give a run's id in place of its result after this long").argParser(
      flags.count,
    ),
    option("--max-upload <bytes>", "the largest file to upload (default: 104857600)").argParser(flags.count),
    option("--uploads-per-day <bytes>", "what each tenant may upload (default: 1073741824)").argParser(
      flags.count,
    ),
    option("--model <provider/model>", "use this model, or alias, for every node"),
    ...flags.loopDesignerOptions(),
    flags.dryRunOption(),
    // Stdout is the protocol's.
    ...flags.runtimeOptions().filter(({ long }) => long !== "--json"),
  ];
  define(program, "mcp <graphs...>", "serve graphs as MCP tools", mcp, () => import("../commands/mcp.ts"));

  const login = [
    option("--scope <scopes>", "also ask for these rights"),
    option("--no-open", "do not open the browser"),
    option("--forget", "remove the login from this machine").conflicts("scope"),
    flags.jsonOption(),
  ];
  define(
    program,
    "login <graph|url> [alias]",
    "log in to an MCP server that wants OAuth",
    login,
    () => import("../commands/login.ts"),
  );
}

export function defineServing(program: Command, define: Define): void {
  const serve = (): Option[] => [
    option("--port <port>", "the port (default: 8000); 0 is any that is free").argParser(flags.port),
    option("--host <address>", "the address (default: 127.0.0.1)"),
    ...tokenOptions("GRAPH_TOKEN", "server"),
    flags.repeatable("--allow-host <name>", "accept this name in Host and Origin"),
    option("--base-path <path>", "serve under this path, such as /graphs"),
    option("--allow-code", "let requests add commands, modules and the like to graphs"),
    flags.repeatable("--offer <id>", "let tenants start only the graphs that are named so"),
    option("--max-runs <count>", "the most runs at work at once (default: 1000)").argParser(flags.count),
    option("--retain <age>", "prune the runs that ended this long ago, such as 30d").argParser(
      flags.retention,
    ),
    option("--max-body <bytes>", "the largest request body (default: 4194304)").argParser(flags.count),
    option("--model <provider/model>", "use this model, or alias, for every node"),
    ...flags.loopDesignerOptions(),
    ...flags.runtimeOptions().filter(({ long }) => long !== "--json"),
  ];
  define(
    program,
    "serve [dir]",
    "serve a folder of graphs over HTTP",
    [...serve(), option("--no-triggers", "leave the graphs' schedules and webhooks alone")],
    () => import("../commands/serve.ts"),
  );
  define(
    program,
    "studio [dir]",
    "design, run and answer graphs in a browser",
    [
      option("--no-open", "do not open the browser"),
      ...serve(),
      option("--triggers", "act on the graphs' schedules and webhooks"),
    ],
    () => import("../commands/studio.ts"),
  );
}
