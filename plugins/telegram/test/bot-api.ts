import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import type { Wire } from "../../../packages/providers/test/strict/protocol.ts";

export const TOKEN = "1234:very-private";

/** The part of the Bot API that the bot uses, on loopback. It refuses what Telegram would. */
export class BotApi {
  url = "";
  /** The bot's messages as they stand, each with its earlier texts. */
  readonly messages: {
    message_id: number;
    chat_id: number;
    text: string;
    drafts: string[];
    reply_markup?: Wire;
  }[] = [];
  /** The files that the bot has sent. */
  readonly uploads: { method: string; chat: number; bytes: Buffer }[] = [];
  /** As for a user who has turned them off. */
  forbidsVoice = false;
  readonly toasts: string[] = [];
  readonly refusals: string[] = [];
  readonly files: Record<string, string> = {};
  /** How many of the next messages get 429. */
  busy = 0;
  /** The id of the last update that an offset has passed. No bot gets those again. */
  confirmed = 0;
  readonly #updates: Wire[] = [];

  async start(): Promise<this> {
    const server = createServer(async (request, response) => {
      const [, isFile, token, method] = /^(\/file)?\/bot([^/]+)\/(.*)$/.exec(request.url ?? "") ?? [];
      if (isFile) return response.end(this.files[method]);
      const body = bodyOf(await buffer(request), request.headers["content-type"] ?? "");
      const reply = await (token === TOKEN
        ? this.#call(method, body)
        : Promise.reject({ error_code: 401 })
      ).then(
        (result) => ({ ok: true, result }),
        (error) => ({ ok: false, description: "Refused", ...error }),
      );
      response
        .writeHead(reply.error_code ?? 200, { "content-type": "application/json" })
        .end(JSON.stringify(reply));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return this;
  }

  /** A chat with a negative id is a group. */
  write(user: number, content: string | object, chat = user): void {
    const fields = typeof content === "string" ? { text: content } : content;
    this.#push({ message: { ...envelope(chat), from: person(user), ...fields } });
  }

  press(user: number, label: string): void {
    const { message_id, chat_id, reply_markup } = this.messages.findLast((each) => each.reply_markup) as Wire;
    const { callback_data: data } = reply_markup.inline_keyboard.flat().find(({ text }) => text === label);
    this.#push({
      callback_query: { id: "q", from: person(user), data, message: { ...envelope(chat_id), message_id } },
    });
  }

  #push(update: object): void {
    this.#updates.push({ update_id: this.#updates.length + 1, ...update });
  }

  #refuse(description: string): never {
    this.refusals.push(description);
    throw { error_code: 400, description };
  }

  async #call(method: string, body: Wire): Promise<unknown> {
    if (method === "getMe") return { id: 1234, is_bot: true, first_name: "Test", username: "test_bot" };
    if (method === "deleteWebhook") return true;
    if (method === "getUpdates") {
      this.confirmed = Math.max(this.confirmed, (body.offset || 1) - 1);
      const from = this.confirmed;
      return sleep(15).then(() => this.#updates.slice(from));
    }
    if (method === "getFile") return { file_id: body.file_id, file_path: body.file_id };
    if (method === "answerCallbackQuery") return this.toasts.push(body.text) > 0;
    if ("text" in body && (body.text.trim() === "" || body.text.length > 4096 || !body.text.isWellFormed()))
      this.#refuse("the text is empty, too long or broken");
    if (body.parse_mode) this.#refuse("can't parse entities");
    if (method === "sendMessage") {
      if (this.busy-- > 0) throw { error_code: 429, parameters: { retry_after: 1 } };
      this.messages.push({ ...body, message_id: this.messages.length + 1, drafts: [] });
      return this.messages.at(-1);
    }
    const [, kind] = /^send(Voice|Photo|Document)$/.exec(method) ?? [];
    if (kind) {
      const bytes: Buffer = body[body[kind.toLowerCase()].replace("attach://", "")];
      if (kind === "Voice" && this.forbidsVoice) this.#refuse("VOICE_MESSAGES_FORBIDDEN");
      if (kind === "Voice" && !/^(OggS.*OpusHead|ID3|....ftyp)/s.test(bytes.toString("latin1", 0, 64)))
        this.#refuse("this would not be played as a voice note");
      return { message_id: -this.uploads.push({ method, chat: Number(body.chat_id), bytes }) };
    }
    const message = this.messages[body.message_id - 1] ?? this.#refuse(`${method}: there is no such message`);
    if (method === "editMessageText") {
      if (message.text === body.text) this.#refuse("message is not modified");
      message.drafts.push(message.text);
      message.text = body.text;
    } else if (method === "editMessageReplyMarkup") message.reply_markup = body.reply_markup;
    else this.#refuse(`there is no method ${method}`);
    return true;
  }
}

/** Of JSON, or of a form, whose files are Buffers. */
function bodyOf(bytes: Buffer, type: string): Wire {
  const [, boundary] = /boundary=(.*)/.exec(type) ?? [];
  if (!boundary) return JSON.parse(bytes.toString() || "{}");
  const parts = bytes.toString("latin1").split(`--${boundary}`).slice(1, -1);
  return Object.fromEntries(
    parts.map((part) => {
      const [, head, name, value] = /^\r\n([^\r]*?name="([^"]*)".*?)\r\n\r\n(.*)\r\n$/s.exec(
        part,
      ) as string[];
      return [name, head.includes("filename") ? Buffer.from(value, "latin1") : value];
    }),
  );
}

const person = (id: number) => ({ id, is_bot: false, first_name: "User" });
const envelope = (id: number) => ({
  message_id: 0,
  date: 1,
  chat: { id, type: id < 0 ? "group" : "private" },
});
