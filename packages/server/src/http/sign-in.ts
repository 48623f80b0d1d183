import { randomBytes } from "node:crypto";
import { HttpError } from "./errors.ts";
import { type Route, route } from "./route.ts";
import { closed, open, text } from "./schema.ts";

const LIFETIME_MS = 10 * 60_000;

/**
 * Codes that a page trades for the token, once each. A link stays in the browser's history, and every user of the
 * machine can read the browser's arguments, so the token itself is never put in one.
 */
export class SignIns {
  readonly #token: string;
  readonly #expiries = new Map<string, number>();

  constructor(token: string) {
    this.#token = token;
  }

  newCode(): string {
    for (const [code, expiry] of this.#expiries) if (expiry <= Date.now()) this.#expiries.delete(code);
    const code = randomBytes(16).toString("hex");
    this.#expiries.set(code, Date.now() + LIFETIME_MS);
    return code;
  }

  get route(): Route {
    return route({
      method: "post",
      path: "/api/sign-in",
      summary: "Trade the code in a sign-in link for the token",
      tenants: "shared",
      isOpen: true,
      body: closed({ code: text }, "code"),
      gives: { json: open({ token: text }, "token") },
      handle: ({ body: { code } }) => {
        const expiry = this.#expiries.get(code) ?? 0;
        this.#expiries.delete(code);
        if (expiry > Date.now()) return { token: this.#token };
        throw new HttpError("unauthorized", "This link has been used, or is more than ten minutes old.");
      },
    });
  }
}
