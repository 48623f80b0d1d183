import { GraphError } from "@graph/runtime";
import pg from "pg";

// The codes are in PostgreSQL's manual, appendix A.

/** Connection faults, a deadlock, a lack of connections, a shutdown, a timed-out session, and a failover to a standby. */
const PASSING = /^(08...|40001|40P01|53300|57P0[1235]|25P03|25006)$/;
/** The client's own errors have no code. These will not mend by themselves. */
const LASTING = /SASL|password|SSL|certificate/i;

export function mayPass(error: unknown): boolean {
  if (GraphError.is(error) || error instanceof TypeError || error instanceof RangeError) return false;
  return error instanceof pg.DatabaseError ? PASSING.test(error.code ?? "") : !LASTING.test(reasonOf(error));
}

function reasonOf(error: unknown): string {
  // A name with several addresses fails once for each, and has no message of its own.
  const [first = error] = error instanceof AggregateError ? error.errors : [];
  return String((first as Error | undefined)?.message ?? first).replace(/\.$/, "");
}

/** The original is left out, since it holds the client, and so the password. */
export function explain(error: unknown, place: string): GraphError {
  if (GraphError.is(error)) return error;
  const reason = reasonOf(error);
  const code = error instanceof pg.DatabaseError ? (error.code ?? "") : undefined;
  const fault = (name: string, advice: string): GraphError =>
    new GraphError(name, `Cannot use ${place}: ${reason}. ${advice}`);
  if (reason.includes("password must be"))
    return new GraphError(
      "store-denied",
      `Cannot use ${place}: it needs a password. Give one in the address or in PGPASSWORD.`,
    );
  if (code?.startsWith("28") || /SASL|password/i.test(reason))
    return fault("store-denied", "Check the user and the password, in the address or in PGPASSWORD.");
  if (code === "42501")
    return fault(
      "store-denied",
      "Grant the user CREATE on the database, or make it the owner of the schema.",
    );
  if (code === "3D000") return fault("store-unavailable", "Create it first.");
  if (code === "53100") return fault("store-full", "Free some space, or prune old runs.");
  if (code === undefined && LASTING.test(reason))
    return fault("store-unavailable", "Check sslmode and sslrootcert in the address.");
  if (mayPass(error)) return fault("store-unavailable", "Check that the server is up, and its address.");
  return fault("store-failed", "Nothing was changed.");
}
