/** An error as results and journals hold it. */
export interface ErrorInfo {
  /** Stable, in kebab case. */
  readonly code: string;
  readonly message: string;
  /** The path of the node that failed, such as `review/2/lint`. */
  readonly node?: string;
  /** What a failed command printed. */
  readonly stdout?: string;
  readonly stderr?: string;
  /** Which of a handler's `context.model` calls got no usable answer, so that a resume asks that one again. */
  readonly conversation?: string;
  /** The budget that is spent is not the whole run's, so the nodes around `node` may still retry, skip or route. */
  readonly contained?: true;
}

// A registered symbol is the same in every installed copy of this package; a class is not.
const brand: unique symbol = Symbol.for("graph.error");

export class GraphError extends Error {
  override readonly name: string = "GraphError";
  readonly code: string;
  readonly details: Omit<ErrorInfo, "code" | "message">;

  constructor(code: string, message: string, details: Omit<ErrorInfo, "code" | "message"> = {}) {
    super(message);
    this.code = code;
    this.details = details;
    Object.defineProperty(this, brand, { value: true });
  }

  static is(error: unknown): error is GraphError {
    return typeof error === "object" && error !== null && brand in error;
  }

  toJSON(): ErrorInfo {
    return { code: this.code, message: this.message, ...this.details };
  }
}

/** The message of anything that can be thrown. */
export function messageOf(thrown: unknown): string {
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  const { message, name } = thrown as { message?: unknown; name?: unknown };
  if (typeof message === "string") return message || String(name);
  try {
    return JSON.stringify(thrown);
  } catch {
    return "An object that is not an error was thrown.";
  }
}

/** `code` names the failure unless it is one of ours, which keeps its own. */
export function errorInfo(thrown: unknown, code: string): ErrorInfo {
  return GraphError.is(thrown)
    ? { code: thrown.code, message: thrown.message, ...thrown.details }
    : { code, message: messageOf(thrown) };
}
