import { createHash } from "node:crypto";
import { open, readFile, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { GraphError } from "@graph/runtime";
import { makePrivate, makePrivateFolder, takeLock } from "@graph/runtime/internal";
import { messageOf } from "@graph/spec/errors";
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from "@modelcontextprotocol/client";

const VERSION = 1;
const MOST_LEAD_MS = 60_000;

/** Who gave the tokens. A refresh goes there, whatever the server says later. */
export interface Grantor {
  address: string;
  metadata?: AuthorizationServerMetadata;
  client: OAuthClientInformationMixed;
  resource?: string;
}

export interface Login {
  grantor: Grantor;
  scope?: string;
  accessToken: string;
  refreshToken?: string;
  /** A little before the access token expires. */
  renewAt?: number;
}

export function loginOf(grantor: Grantor, tokens: OAuthTokens, askedScope: string | undefined): Login {
  const lifeMs = (tokens.expires_in ?? 0) * 1000;
  return {
    grantor,
    scope: tokens.scope ?? askedScope,
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    renewAt: lifeMs > 0 ? Date.now() + lifeMs - Math.min(lifeMs / 10, MOST_LEAD_MS) : undefined,
  };
}

/** Where the login to one server is kept. It goes by the whole address, since one host may serve many. */
export class LoginFile {
  readonly path: string;
  readonly #server: string;

  constructor(url: URL, folder: string = process.env.GRAPH_LOGINS || join(homedir(), ".graph", "logins")) {
    this.#server = url.origin + url.pathname + url.search;
    this.path = resolve(folder, `${createHash("sha256").update(this.#server).digest("hex")}.login`);
  }

  /** A damaged file counts as none, and the next login replaces it. */
  async read(): Promise<Login | undefined> {
    let stored: (Login & { version: number; server: string }) | null;
    try {
      stored = JSON.parse(await readFile(this.path, "utf8"));
    } catch (error) {
      if (error instanceof SyntaxError || ["ENOENT", "ENOTDIR"].includes(Object(error).code))
        return undefined;
      throw new GraphError("unreadable-file", `Cannot read a login: ${messageOf(error)}.`);
    }
    if (stored && stored.version > VERSION)
      throw new GraphError(
        "newer-version",
        `The login in ${this.path} is of a newer release. Upgrade Graph.`,
      );
    if (stored?.server !== this.#server || typeof stored.accessToken !== "string") return undefined;
    makePrivate(this.path);
    return stored;
  }

  /** Keeps what `change` gives, while no other process changes the login. With undefined, there is none. */
  async update<Next extends Login | undefined>(change: (login?: Login) => Promise<Next>): Promise<Next> {
    const release = await this.#writing(() => {
      makePrivateFolder(dirname(this.path));
      return takeLock(`${this.path}.lock`);
    });
    if (!release)
      throw new GraphError("file-busy", `Other processes have held ${this.path} for a minute. Try again.`);
    try {
      const login = await this.read();
      const next = await change(login);
      if (!next) await this.#writing(() => rm(this.path, { force: true }));
      else if (next !== login) await this.#writing(() => this.#write(next));
      return next;
    } finally {
      await release();
    }
  }

  /** Whole or not at all, since the old refresh token may be spent by now. */
  async #write(login: Login): Promise<void> {
    const draft = `${this.path}.new`;
    await rm(draft, { force: true });
    const file = await open(draft, "wx", 0o600);
    try {
      await file.writeFile(JSON.stringify({ version: VERSION, server: this.#server, ...login }));
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, this.path);
  }

  async #writing<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw new GraphError(
        "unwritable-file",
        `Cannot keep a login in ${dirname(this.path)}: ${messageOf(error)}. GRAPH_LOGINS names another folder.`,
      );
    }
  }
}
