import type { Api } from "grammy";

/** In UTF-16 units, as Telegram counts. */
const MOST_CHARACTERS = 4096;
const PLACEHOLDER = "…";

/** Splits a text into messages: at a line's end or a space if one is near, and never inside a character. */
export function split(text: string): string[] {
  const parts: string[] = [];
  let rest = text.trim();
  while (rest.length > MOST_CHARACTERS) {
    const head = rest.slice(0, MOST_CHARACTERS).replace(/[\ud800-\udbff]$/, "");
    const end =
      ["\n", " "].map((gap) => head.lastIndexOf(gap)).find((at) => at > MOST_CHARACTERS / 2) ?? head.length;
    parts.push(head.slice(0, end).trimEnd());
    rest = rest.slice(end).trimStart();
  }
  return rest === "" ? parts : [...parts, rest];
}

/** One answer, as messages that grow by edits. It is sent with no markup, so nothing in it can be taken for any. */
export class Reply {
  readonly #api: Api;
  readonly #chat: number;
  readonly #options: { message_thread_id?: number };
  readonly #sent: { id: number; text: string }[] = [];
  #text = "";
  #timer: NodeJS.Timeout | undefined;
  #showing: Promise<unknown> | undefined;

  constructor(api: Api, chat: number, thread: number | undefined) {
    this.#api = api;
    this.#chat = chat;
    this.#options = { message_thread_id: thread };
  }

  /** Starts showing the text that `add` is given, with an edit every `everyMs`. */
  stream(everyMs: number): void {
    if (everyMs === 0) return;
    const update = (): void => {
      // A draft that is lost does no harm.
      this.#showing ??= this.#show(this.#text.trim() || PLACEHOLDER)
        .catch(() => {})
        .finally(() => (this.#showing = undefined));
    };
    update();
    this.#timer = setInterval(update, everyMs);
  }

  add(text: string): void {
    this.#text += text;
  }

  /** With `hasFiles`, an empty text leaves no message. */
  async finish(text: string, hasFiles = false): Promise<void> {
    clearInterval(this.#timer);
    await this.#showing;
    await this.#show(text.trim() || (hasFiles ? "" : "(The answer is empty.)"));
  }

  async #show(text: string): Promise<void> {
    const parts = split(text);
    for (const [at, part] of parts.entries()) {
      const sent = this.#sent[at];
      // Telegram refuses an edit that changes nothing.
      if (sent?.text === part) continue;
      if (sent) await this.#api.editMessageText(this.#chat, sent.id, part);
      const id = sent?.id ?? (await this.#api.sendMessage(this.#chat, part, this.#options)).message_id;
      this.#sent[at] = { id, text: part };
    }
    for (const { id } of this.#sent.splice(parts.length)) await this.#api.deleteMessage(this.#chat, id);
  }
}
