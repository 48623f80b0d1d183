/** What `fetch` threw. It is no `cause`, since OpenAI's SDK drops an error whose cause speaks of a timeout. */
export class NoResponse extends Error {
  readonly thrown: unknown;

  constructor(thrown: unknown) {
    super("No response came.");
    this.thrown = thrown;
  }
}

/** The SDKs report a failed connection as an API error that has no response. */
export function isConnectionFailure(thrown: unknown): boolean {
  return thrown instanceof Error && "status" in thrown && thrown.status === undefined;
}

interface Cause {
  code?: unknown;
  syscall?: unknown;
  message?: unknown;
}

const MOST_CAUSES = 8;

/** Outermost first. A host with several addresses fails with an error for each. */
function causesOf(thrown: unknown, depth = 0): Cause[] {
  if (typeof thrown !== "object" || thrown === null || depth === MOST_CAUSES) return [];
  const { cause, errors } = thrown as { cause?: unknown; errors?: unknown[] };
  const inner = thrown instanceof NoResponse ? thrown.thrown : (cause ?? errors?.[0]);
  return [thrown, ...causesOf(inner, depth + 1)];
}

/** The system's name for a network error, such as ECONNREFUSED. */
export function networkCode(thrown: unknown): string | undefined {
  return causesOf(thrown)
    .map(({ code }) => code)
    .find((code) => typeof code === "string");
}

export function networkReason(thrown: unknown): string {
  return networkCode(thrown) ?? String(causesOf(thrown).at(-1)?.message ?? thrown);
}

const UNCONNECTED_CODES =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ConnectionRefused|UND_ERR_(CONNECT_TIMEOUT|PRX_TLS))$|CERT|^UNABLE_TO_|^ERR_SSL_.*(VERSION|HANDSHAKE|PACKET_LENGTH)/;
const UNCONNECTED_WORDS = /^bad port$|^Proxy response|before secure TLS connection/;

/** Whether it is certain that no byte of the request reached the server. */
export function neverConnected(thrown: unknown): boolean {
  return causesOf(thrown).some(
    ({ code, syscall, message }) =>
      syscall === "connect" ||
      syscall === "getaddrinfo" ||
      UNCONNECTED_CODES.test(String(code)) ||
      UNCONNECTED_WORDS.test(String(message)),
  );
}
