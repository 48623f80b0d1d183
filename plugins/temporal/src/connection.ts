import { GraphError } from "@graph/runtime";
import { Connection } from "@temporalio/client";
import type { Settings } from "./settings.ts";

const TIMEOUT_MS = 10_000;
/** gRPC's. */
const STATUS = { notFound: 5, denied: 7, unauthenticated: 16 };

/** Rejects unless the server answers, takes the credentials and has the namespace. */
export async function connect(address: string, { namespace, security }: Settings): Promise<Connection> {
  const connection = Connection.lazy({ address, ...security, connectTimeout: TIMEOUT_MS });
  try {
    // With no retries: at the start, a wrong address is likelier than a restart.
    const probe = Connection.lazy({ address, ...security, interceptors: [] });
    await probe
      .withDeadline(Date.now() + TIMEOUT_MS, () => probe.workflowService.describeNamespace({ namespace }))
      .finally(() => probe.close());
    return connection;
  } catch (error) {
    await connection.close();
    throw explain(error, address, { namespace, security });
  }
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
