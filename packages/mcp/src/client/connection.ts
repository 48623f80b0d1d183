import {
  GraphError,
  type Json,
  type JsonSchema,
  type ToolPluginContext,
  type ToolProgress,
} from "@graph/runtime";
import { patientFetch } from "@graph/runtime/internal/fetch";
import { replaceMarks, toText } from "@graph/spec/json";
import { compileSchema, loadPatternsFor } from "@graph/spec/plan";
import {
  type CallToolResult,
  Client,
  type jsonSchemaValidator,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import { IDENTITY } from "../identity.ts";
import { addressOf, HttpTransport } from "./http-transport.ts";
import { type Listing, listTools } from "./listing.ts";
import { lostSession } from "./lost-session.ts";
import { Bearer, hasOwnKey } from "./oauth/bearer.ts";
import type { McpOptions, ServerEntry } from "./options.ts";
import { ProcessTransport } from "./process-transport.ts";
import { causesOf, reasonOf } from "./reason.ts";
import { within } from "./within.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const FAREWELL_MS = 1000;
const MOST_PAGES = 1000;

/** Graph's validator in place of the SDK's: it fetches no `$ref` and generates no code from a server's schema. */
const validator: jsonSchemaValidator = {
  getValidator:
    <T>(schema: unknown) =>
    (input) => {
      const asSent = replaceMarks(input as Json, Number);
      const { problems } = compileSchema(replaceMarks(schema as Json, Number) as JsonSchema)(asSent);
      return problems.length === 0
        ? { valid: true, data: input as T, errorMessage: undefined }
        : { valid: false, data: undefined, errorMessage: problems.join(" ") };
    },
};

interface Link {
  client: Client;
  transport: ProcessTransport | HttpTransport;
}

/** One run's connection to one server. If it breaks, the next call makes another. */
export class Connection {
  readonly #entry: ServerEntry;
  readonly #context: ToolPluginContext;
  readonly #timeoutMs: number;
  readonly #longestCallMs: number;
  readonly #links: Link[] = [];
  readonly #logins: string | undefined;
  #bearer: Bearer | undefined;
  #current: Promise<Link> | undefined;

  constructor(entry: ServerEntry, context: ToolPluginContext, options: McpOptions) {
    const { timeoutSeconds = 60, maxCallSeconds = 3600 } = options;
    this.#entry = entry;
    this.#context = context;
    this.#logins = options.logins;
    this.#timeoutMs = Math.min((entry.timeout ?? timeoutSeconds) * 1000, LONGEST_TIMER_MS);
    this.#longestCallMs = Math.max(maxCallSeconds * 1000, this.#timeoutMs);
  }

  listTools(): Promise<Listing> {
    const { signal } = this.#context;
    return this.#use((client) => listTools(client, { signal, timeout: this.#timeoutMs }), signal);
  }

  async call(
    tool: Tool,
    args: Record<string, unknown>,
    signal: AbortSignal,
    onprogress: (update: ToolProgress) => void,
  ): Promise<CallToolResult> {
    await loadPatternsFor(tool.outputSchema ?? null);
    const limits = {
      timeout: this.#timeoutMs,
      resetTimeoutOnProgress: true,
      maxTotalTimeout: this.#longestCallMs,
    };
    const options = { ...limits, signal, onprogress, toolDefinition: tool };
    const { run } = this.#context;
    const _meta = run && { "graph/run": run };
    return this.#use(
      (client) => client.callTool({ name: tool.name, arguments: args, _meta }, options),
      signal,
    );
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#links.splice(0).map(disconnect));
    await this.#bearer?.settle();
  }

  async #use<T>(request: (client: Client) => Promise<T>, signal: AbortSignal, mayRepeat = true): Promise<T> {
    this.#current ??= this.#connect();
    const current = this.#current;
    let link: Link | undefined;
    try {
      link = await current;
      if (link.client.transport || !mayRepeat) return await request(link.client);
    } catch (error) {
      const loss = link && (await lostSession(link.client, error, { signal, timeout: this.#timeoutMs }));
      if ((!link || loss) && this.#current === current) this.#current = undefined;
      if (loss !== "refused" || !mayRepeat) throw this.#explain(error, link ?? this.#links.at(-1));
    }
    if (this.#current === current) this.#current = undefined;
    return this.#use(request, signal, false);
  }

  /** Some programs exit on, or ignore, anything but the 2025 handshake, so they are offered that first. */
  async #connect(): Promise<Link> {
    if (this.#entry.url !== undefined) return this.#open("auto");
    return this.#open("legacy").catch((error) => {
      if (error instanceof ProtocolError) return this.#open("auto");
      throw error;
    });
  }

  async #open(mode: "legacy" | "auto"): Promise<Link> {
    const { signal } = this.#context;
    signal.throwIfAborted();
    const settings = {
      versionNegotiation: { mode },
      jsonSchemaValidator: validator,
      listMaxPages: MOST_PAGES,
      logger: {},
    };
    const link = { client: new Client(IDENTITY, settings), transport: this.#transport() };
    this.#links.push(link);
    // The version probe does not heed a signal.
    const stop = (): void => void link.transport.close();
    signal.addEventListener("abort", stop);
    try {
      await link.client.connect(link.transport, { signal, timeout: this.#timeoutMs });
      return link;
    } catch (error) {
      await disconnect(link);
      throw error;
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  #transport(): Link["transport"] {
    const { command = "", args = [], env = {}, url, headers } = this.#entry;
    if (url === undefined)
      return new ProcessTransport({ command, args: args.map(toText), env, cwd: this.#context.dir });
    const address = addressOf(url);
    if (!hasOwnKey(this.#entry))
      this.#bearer ??= new Bearer(address, this.#entry, this.#context, this.#logins, patientFetch());
    const { fetch: send = patientFetch(), hide = String } = this.#bearer ?? {};
    return new HttpTransport({ url: address, headers, timeoutMs: this.#timeoutMs, fetch: send, hide });
  }

  #explain(error: unknown, link: Link | undefined): GraphError {
    // The SDK wraps what a login throws.
    const ours = causesOf(error).find(GraphError.is);
    if (ours) return ours;
    const server = `The MCP server "${this.#context.alias}"`;
    const program = link?.transport instanceof ProcessTransport ? link.transport : undefined;
    const printed = program?.stderrTail ? ` It printed:\n${program.stderrTail}` : "";
    if (isTimeout(error)) {
      const isTotal = Object(error).data?.maxTotalTimeout !== undefined;
      const what = isTotal
        ? `had not finished after ${this.#longestCallMs / 1000} s`
        : `was silent for ${this.#timeoutMs / 1000} s`;
      return new GraphError(
        "timeout",
        `${server} ${what}. If it needs longer, raise its "timeout".${printed}`,
      );
    }
    const failure = error instanceof ProtocolError ? undefined : link?.transport.failure;
    const reason = failure ?? refusalOf(error) ?? reasonOf(error);
    return new GraphError(
      "tool-failed",
      `${server} failed: ${reason.replace(/\.$/, "")}.${program?.failure ? printed : ""}`,
    );
  }
}

const isTimeout = (error: unknown): boolean =>
  error instanceof SdkError
    ? error.code === SdkErrorCode.RequestTimeout
    : Object(error).name === "TimeoutError";

function refusalOf(error: unknown): string | undefined {
  if (!(error instanceof SdkHttpError) || (error.status !== 401 && error.status !== 403)) return undefined;
  return `it refused the request (HTTP ${error.status}). Check its "headers", or your account's rights`;
}

export async function disconnect({ client, transport }: Link): Promise<void> {
  if (transport instanceof HttpTransport) await within(FAREWELL_MS, transport.terminateSession());
  await Promise.allSettled([client.close(), transport.close()]);
}
