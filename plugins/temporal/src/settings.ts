import { readFileSync } from "node:fs";
import { GraphError } from "@graph/runtime";

/** What is left out is read from the variables that Temporal's own command line reads. */
export interface TemporalOptions {
  /** `host:port`. Default: TEMPORAL_ADDRESS; then the address that a stored run began at; then `localhost:7233`. */
  address?: string;
  /** Temporal's, not Graph's. Default: TEMPORAL_NAMESPACE, or `default`. */
  namespace?: string;
  /** Default: TEMPORAL_TASK_QUEUE, or `graph`. */
  taskQueue?: string;
  /** Default: TEMPORAL_API_KEY. */
  apiKey?: string;
  /** Default: TEMPORAL_TLS; or on, if there is an API key or a TEMPORAL_TLS_… variable. */
  tls?: boolean | Tls;
}

/** Certificates and keys are PEM. */
export interface Tls {
  ca?: string | Uint8Array;
  cert?: string | Uint8Array;
  key?: string | Uint8Array;
  serverName?: string;
}

export interface WorkerOptions extends TemporalOptions {
  /** The most nodes and items that it works on at once. Default 100. */
  slots?: number;
  /** How long it may be silent before its work is given to another. Default 10. */
  heartbeatSeconds?: number;
  /** How long `close` lets work finish. What is left then goes to other workers. Default 10. */
  graceSeconds?: number;
  /** Hears the SDK's warnings and errors. Default: nobody. */
  onWarning?(message: string): void;
}

export interface Settings {
  address: string | undefined;
  namespace: string;
  taskQueue: string;
  /** As both of the SDK's connections take them. */
  security: {
    apiKey: string | undefined;
    tls:
      | false
      | {
          serverNameOverride?: string;
          serverRootCACertificate?: Uint8Array;
          clientCertPair?: { crt: Uint8Array; key: Uint8Array };
        };
  };
}

export const DEFAULT_ADDRESS = "localhost:7233";

export const invalid = (message: string): GraphError => new GraphError("invalid-call", message);
const variable = (name: string): string | undefined => process.env[`TEMPORAL_${name}`] || undefined;

export function readSettings(options: TemporalOptions): Settings {
  const {
    address = variable("ADDRESS"),
    namespace = variable("NAMESPACE") ?? "default",
    taskQueue = variable("TASK_QUEUE") ?? "graph",
    apiKey = variable("API_KEY"),
    tls = tlsOfEnvironment() ?? apiKey !== undefined,
  } = options;
  // It is not quoted: what is no address may be a URL with a password.
  if (address !== undefined && !/^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i.test(address))
    throw invalid(`Temporal's address is HOST:PORT, such as ${DEFAULT_ADDRESS}, with no scheme or password.`);
  if (!namespace || !taskQueue) throw invalid("Temporal's namespace and task queue need names.");
  if (apiKey !== undefined && !/^[!-~]+$/.test(apiKey))
    throw invalid(
      "Temporal's API key has a space, a line break or a character outside ASCII. Copy it again.",
    );

  const { ca, cert, key, serverName } = typeof tls === "object" ? tls : ({} as Tls);
  if ((cert === undefined) !== (key === undefined))
    throw invalid("A client certificate for Temporal needs both the certificate and its key.");
  const secure = {
    serverNameOverride: serverName,
    serverRootCACertificate: ca === undefined ? undefined : Buffer.from(ca),
    clientCertPair: cert && key ? { crt: Buffer.from(cert), key: Buffer.from(key) } : undefined,
  };
  const withPort = address === undefined || /:\d+$/.test(address) ? address : `${address}:7233`;
  return { address: withPort, namespace, taskQueue, security: { apiKey, tls: tls !== false && secure } };
}

function tlsOfEnvironment(): Tls | boolean | undefined {
  const wanted = variable("TLS");
  if (wanted !== undefined && /^(false|0)$/i.test(wanted)) return false;
  const pem = (name: string): string | undefined => {
    const path = variable(`TLS_${name}_PATH`);
    try {
      return path === undefined ? variable(`TLS_${name}_DATA`) : readFileSync(path, "utf8");
    } catch (error) {
      throw invalid(
        `Cannot read the file in TEMPORAL_TLS_${name}_PATH (${(error as NodeJS.ErrnoException).code}).`,
      );
    }
  };
  const tls = {
    ca: pem("SERVER_CA_CERT"),
    cert: pem("CLIENT_CERT"),
    key: pem("CLIENT_KEY"),
    serverName: variable("TLS_SERVER_NAME"),
  };
  return wanted !== undefined || Object.values(tls).some(Boolean) ? tls : undefined;
}
