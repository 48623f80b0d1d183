import { GraphError } from "@graph/runtime";
import pg from "pg";

export interface PostgresOptions {
  /** Where its tables are. Default: the URL's `schema` parameter, or `graph`. */
  schema?: string;
  /** How long a holder that is stopped or cut off keeps its runs. Default 15. */
  leaseSeconds?: number;
  /** How long to wait for a server that has answered before, and now does not. Default 60. */
  patienceSeconds?: number;
  /** The most connections for queries. One more is for notices and leases. Default 10. */
  maxConnections?: number;
  /** Only reads a store that exists, and never upgrades it. */
  readOnly?: boolean;
  /** As in the `pg` package, for what a URL cannot say. */
  ssl?: pg.ClientConfig["ssl"];
}

export interface Settings extends Required<Omit<PostgresOptions, "ssl">> {
  client: pg.ClientConfig;
  /** For messages, so without credentials. */
  place: string;
  /** How long a holder whose event loop is blocked keeps its runs. */
  blockedSeconds: number;
}

const CONNECT_TIMEOUT_MS = 10_000;

const invalid = (message: string): GraphError => new GraphError("invalid-call", message);

export function readOptions(url: string, options: PostgresOptions): Settings {
  const { leaseSeconds = 15, patienceSeconds = 60, maxConnections = 10, ssl, readOnly = false } = options;
  if (!(leaseSeconds >= 0.5 && leaseSeconds <= 86_400))
    throw invalid('"leaseSeconds" must be from 0.5 to 86,400.');
  if (!(patienceSeconds >= 0)) throw invalid('"patienceSeconds" must be a number, from 0.');
  if (!Number.isInteger(maxConnections) || maxConnections < 1)
    throw invalid('"maxConnections" must be a whole number, from 1.');
  if (typeof readOnly !== "boolean") throw invalid('"readOnly" must be true or false.');

  const client = {
    connectionString: url,
    ssl,
    ...(readOnly && { options: "-c default_transaction_read_only=on" }),
    fallback_application_name: "graph",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
  };
  const place = placeOf(client);
  const { schema = new URLSearchParams(url.split("?")[1]).get("schema") ?? "graph" } = options;
  if (!/^[A-Za-z_]\w{0,62}$/.test(schema))
    throw invalid("A schema is named with up to 63 letters, digits and _, and begins with no digit.");
  return {
    client,
    place,
    schema,
    leaseSeconds,
    patienceSeconds,
    maxConnections,
    readOnly,
    blockedSeconds: 600,
  };
}

function placeOf(config: pg.ClientConfig): string {
  const url = String(config.connectionString);
  const advice =
    "Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any @ : / ? # or % in the password percent-encoded.";
  // A password with a bare / ? or # ends the host early, and its rest would be taken for a name and shown.
  if (!/^postgres(ql)?:\/\/[^/?#]*(\/[^@#?]*)?(\?(\w+=[^#&]*&?)*)?$/i.test(url))
    throw invalid(`That is no address of a PostgreSQL database. ${advice}`);
  try {
    const { host, port, database } = new pg.Client(config);
    return `the PostgreSQL database "${database}" at ${host}:${port}`;
  } catch (error) {
    // Other errors may quote the address.
    const { code, path } = error as NodeJS.ErrnoException;
    throw invalid(
      path === undefined
        ? `The PostgreSQL address cannot be read. ${advice}`
        : `Cannot read "${path}", which the PostgreSQL address names (${code}).`,
    );
  }
}
