import { GraphError } from "@graph/runtime";
import {
  createRequestStateCodec,
  type RequestStateCodec,
  type ServerContext,
} from "@modelcontextprotocol/server";

/** What a call must remember while its client asks a person. */
export interface Ticket {
  run: string;
  tool: string;
  /** The ids of the waits that were asked about. */
  asked: string[];
  /** Those that are not to be asked again in this call. */
  done?: string[];
  round: number;
}

const LIFE_SECONDS = 24 * 3600;

/** Tickets travel through the client, so each is signed, bound to its caller, short-lived and good once. */
export class Tickets {
  readonly #codec: RequestStateCodec<Ticket & { serial: string }>;
  /** The used tickets, each with its expiry, oldest first. Between processes, the store refuses a second answer. */
  readonly #used = new Map<string, number>();

  constructor(secret: string | undefined) {
    if (secret !== undefined && Buffer.byteLength(secret) < 32)
      throw new GraphError("invalid-call", '"secret" must have 32 bytes or more.');
    this.#codec = createRequestStateCodec({
      key: secret ?? crypto.getRandomValues(new Uint8Array(32)),
      ttlSeconds: LIFE_SECONDS,
      bind: ({ http }) => http?.authInfo?.token ?? http?.req?.headers.get("authorization") ?? "",
    });
  }

  /** The run's id goes in front, so that a process which cannot verify the rest can still name it. */
  async issue(ticket: Ticket, context: ServerContext): Promise<string> {
    return `${ticket.run} ${await this.#codec.mint({ ...ticket, serial: crypto.randomUUID() }, context)}`;
  }

  /** Undefined if the call brought none. */
  async redeem(tool: string, context: ServerContext): Promise<Ticket | undefined> {
    const state = context.mcpReq.requestState<string>();
    if (state === undefined) return undefined;
    const [, id = "…", signed = ""] = /^([\w-]+) (.*)$/s.exec(state) ?? [];
    const ticket = await this.#codec.verify(signed, context).catch(() => undefined);
    if (ticket?.tool !== tool || this.#used.has(ticket.serial)) {
      throw new GraphError(
        "invalid-answer",
        `That question has expired or been answered, or was not asked here, so the answer was not used. To be asked again, and not start another run, call get_run with ${JSON.stringify({ id })}.`,
      );
    }
    for (const [serial, until] of this.#used) {
      if (until > Date.now()) break;
      this.#used.delete(serial);
    }
    this.#used.set(ticket.serial, Date.now() + LIFE_SECONDS * 1000);
    return ticket;
  }
}
