import type { Attachment, Message, ModelRequest } from "@graph/runtime";
import { withNotes } from "./attachments.ts";
import { complaintOf } from "./errors.ts";

/** What has been learnt of an attachment: that it is an image, that it is a PDF, or that the vendor refuses it. */
type Findings = Map<string, "image" | "pdf" | "refused">;

/** Groq says of a model that reads only text that the content must be a string. */
const ABOUT_ATTACHMENTS =
  /image|pdf|document|\bfile|media|download|base64|audio|modal|\bvision|content.{0,3}must be a string/i;
const MOST_REMEMBERED = 1000;

/**
 * Sends a request again when the vendor refuses an attachment that the graph has no say in. Only the vendor can tell
 * what a URL leads to, or whether a tool's file is damaged, too large or one too many. A refused request is free.
 */
export class AttachmentFallback {
  /** So that the later requests of a conversation start as the one that was accepted did. */
  readonly #known: Findings = new Map();

  /** Without `takesPdfUrls` no URL is tried as a PDF, since such a server may drop it and answer all the same. */
  async send<T>(
    request: ModelRequest,
    send: (request: ModelRequest) => Promise<T>,
    takesPdfUrls = true,
  ): Promise<T> {
    const refusals: unknown[] = [];
    for (const guesses of this.#guesses(request, takesPdfUrls)) {
      const finding = (key: string): string | undefined => {
        const found = guesses.get(key) ?? this.#known.get(key);
        return found === "pdf" && !takesPdfUrls ? undefined : found;
      };
      try {
        const messages = request.messages.map((message) => mended(message, request.model, finding));
        const response = await send({ ...request, messages });
        this.#remember(guesses);
        return response;
      } catch (thrown) {
        if (!ABOUT_ATTACHMENTS.test(complaintOf(thrown) ?? "")) throw thrown;
        refusals.push(thrown);
      }
    }
    throw refusals[0];
  }

  /** The least loss first. */
  *#guesses({ messages, model }: ModelRequest, takesPdfUrls: boolean): Generator<Findings> {
    const urls = messages
      .flatMap((message) => (message.role === "assistant" ? [] : (message.attachments ?? [])))
      .flatMap((attachment) => untypedUrl(attachment) ?? [])
      .filter((url) => !this.#known.has(url));
    yield new Map(urls.map((url) => [url, "image"]));
    if (takesPdfUrls && urls.length > 0) yield new Map(urls.map((url) => [url, "pdf"]));

    const resultsIn = (some: readonly Message[]): string[] =>
      some.flatMap((message) => resultKey(message, model) ?? []).filter((key) => !this.#known.has(key));
    const latest = resultsIn(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1));
    const all = resultsIn(messages);
    if (latest.length > 0) yield new Map(latest.map((key) => [key, "refused"]));
    if (all.length > latest.length) yield new Map(all.map((key) => [key, "refused"]));
  }

  #remember(findings: Findings): void {
    for (const [key, finding] of findings) this.#known.set(key, finding);
    for (const key of this.#known.keys()) {
      if (this.#known.size <= MOST_REMEMBERED) return;
      this.#known.delete(key);
    }
  }
}

function untypedUrl(attachment: Attachment): string | undefined {
  return "url" in attachment && attachment.mediaType === "image/*" ? attachment.url : undefined;
}

/** Undefined unless it is a tool's result with attachments. Some servers give every call the same id. */
function resultKey(message: Message, model: string): string | undefined {
  if (message.role !== "tool" || !message.attachments?.length) return undefined;
  const marks = message.attachments.map((each) =>
    "url" in each ? each.url : [each.data.length, each.data.slice(-48)],
  );
  return JSON.stringify([model, message.callId, marks]);
}

function mended(message: Message, model: string, finding: (key: string) => string | undefined): Message {
  if (message.role === "assistant" || !message.attachments) return message;
  if (message.role === "tool" && finding(resultKey(message, model) ?? "") === "refused")
    return withNotes(message, () => false);
  const attachments = message.attachments.map((attachment) =>
    finding(untypedUrl(attachment) ?? "") === "pdf"
      ? { ...attachment, mediaType: "application/pdf" }
      : attachment,
  );
  return { ...message, attachments };
}
