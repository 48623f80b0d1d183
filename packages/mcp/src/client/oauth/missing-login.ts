import { GraphError, type ToolPluginContext } from "@graph/runtime";
import { quote } from "@graph/runtime/internal";
import type { ServerEntry } from "../options.ts";

const LACKS = {
  login: "needs a login.",
  loginOrKey: 'needs a login, or else a key in its "headers".',
  renewal: "no longer accepts your login.",
  scope: "needs more rights than your login has.",
};

/** The characters of OAuth's scopes. */
const SCOPES = /^[ !#-[\]-~]{1,1000}$/;

/** Says which command gets the login. `scope` is what the server asked for. */
export function missingLogin(
  lack: keyof typeof LACKS,
  { url = "", oauth }: ServerEntry,
  { alias, runFile }: ToolPluginContext,
  scope: string | undefined,
): GraphError {
  // An address is enough, unless the graph says who the client is.
  const target = runFile === undefined && !oauth ? [url] : [runFile ?? "GRAPH", alias];
  const words = ["graph", "login", ...target, ...(scope && SCOPES.test(scope) ? ["--scope", scope] : [])];
  return new GraphError(
    "missing-login",
    `The MCP server "${alias}" ${LACKS[lack]} To log in, run: ${words.map(quote).join(" ")}`,
  );
}
