export interface McpOptions {
  /** How long a server may be silent, where the graph gives no `timeout`. Default 60. */
  timeoutSeconds?: number;
  /** How long progress may keep one call going. Default 3,600. */
  maxCallSeconds?: number;
  /** The folder that holds the logins. Default: `GRAPH_LOGINS`, or `~/.graph/logins`. */
  logins?: string;
}

/** An entry's `mcp`, as a plan has it. */
export type ServerEntry = {
  command?: string;
  args?: (string | number | boolean)[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
  oauth?: { client_id?: string; client_secret?: string; scope?: string; redirect_uri?: string };
  /** Seconds. */
  timeout?: number;
};
