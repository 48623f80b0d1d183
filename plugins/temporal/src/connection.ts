import { GraphError } from "@graph/runtime";
import { Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from "@temporalio/client";
import type { Settings } from "./settings.ts";

const TIMEOUT_MS = 10_000;
const RETRY_MARGIN_MS = 100;
/** gRPC's. */
export const STATUS = {
  invalidArgument: 3,
  notFound: 5,
  denied: 7,
  failedPrecondition: 9,
  unimplemented: 12,
  unauthenticated: 16,
} as const;
/** By default, gRPC waits up to two minutes before it tries a server again. */
const RECONNECTING = { "grpc.initial_reconnect_backoff_ms": 250, "grpc.max_reconnect_backoff_ms": 500 };

export interface Link {
  connection: Connection;
  close(): Promise<void>;
}

/** Rejects unless the server answers, takes the credentials and has the namespace. A worker does its own retries. */
export async function connect(
  address: string,
  { namespace, security }: Settings,
  isWorker = false,
): Promise<Link> {
  const retries = defaultGrpcRetryOptions();
  // At the start a wrong address is likelier than a restart, so the first call gets one try.
  let mayRetry = false;
  let lastRetryAt = 0;
  const interceptor = makeGrpcRetryInterceptor({
    retryableDecider: (attempt, status) => mayRetry && retries.retryableDecider(attempt, status),
    delayFunction(attempt, status) {
      const delay = retries.delayFunction(attempt, status);
      lastRetryAt = Math.max(lastRetryAt, performance.now() + delay);
      return delay;
    },
  });
  const connection = Connection.lazy({
    address,
    ...security,
    channelArgs: RECONNECTING,
    interceptors: [interceptor],
  });
  const close = async (): Promise<void> => {
    mayRetry = false;
    const wait = lastRetryAt - performance.now();
    // A retry on a closed connection throws from its timer, where nothing can catch it.
    if (wait > -RETRY_MARGIN_MS) setTimeout(() => connection.close(), wait + RETRY_MARGIN_MS).unref();
    else await connection.close();
  };
  try {
    await connection.withDeadline(Date.now() + TIMEOUT_MS, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
  } catch (error) {
    await close();
    throw explain(error, address, { namespace, security });
  }
  mayRetry = !isWorker;
  return { connection, close };
}

export function rootOf(error: unknown): {
  code?: unknown;
  details?: unknown;
  message?: string;
  type?: string;
} {
  const { cause } = (error ?? {}) as { cause?: unknown };
  return cause ? rootOf(cause) : (error ?? {});
}

export function explain(
  error: unknown,
  address: string,
  { namespace, security: { apiKey, tls } }: Pick<Settings, "namespace" | "security">,
): GraphError {
  if (GraphError.is(error)) return error;
  const { code, details, message = "" } = rootOf(error);
  const said = (typeof details === "string" && details ? details : message).replace(
    /\.?\s*(Resolution note:.*)?$/s,
    "",
  );
  const reason = apiKey ? said.replaceAll(apiKey, "[API key]") : said;
  const fault = (name: string, advice: string): GraphError =>
    new GraphError(name, `Cannot use Temporal at ${address}: ${reason}. ${advice}`);
  if (code === STATUS.denied || code === STATUS.unauthenticated)
    return fault(
      "temporal-denied",
      `Check TEMPORAL_API_KEY or the certificate, and the namespace "${namespace}".`,
    );
  if (code === STATUS.notFound)
    return fault("temporal-unavailable", `Create the namespace "${namespace}", or name another.`);
  return fault(
    "temporal-unavailable",
    `Check that the server is up, and that it ${tls ? "speaks" : "needs no"} TLS (TEMPORAL_TLS).`,
  );
}
