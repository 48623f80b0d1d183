import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { chatChunk } from "../../providers/test/strict/chat.ts";
import type { Wire } from "../../providers/test/strict/protocol.ts";

const WAV_HEADER = Buffer.from(
  "524946462400000057415645666d74201000000001000100803e0000007d0000020010006461746100000000",
  "hex",
);
const PNG_HEADER = Buffer.from("89504e470d0a1a0a", "hex");

/** Stand-ins whose content is these words. */
export function wav(words: string): Buffer {
  const bytes = Buffer.concat([WAV_HEADER, Buffer.from(words.length % 2 ? `${words}\0` : words)]);
  bytes.writeUInt32LE(bytes.length - 8, 4);
  bytes.writeUInt32LE(bytes.length - 44, 40);
  return bytes;
}
export const png = (words: string): Buffer => Buffer.concat([PNG_HEADER, Buffer.from(words)]);
export const ogg = (words: string): Buffer =>
  Buffer.from(`${"OggS".padEnd(28, "\0")}${"OpusHead".padEnd(16, "\0")}${words}`);
export const wordsIn = (bytes: Buffer): string =>
  bytes
    .subarray(bytes.indexOf(PNG_HEADER) === 0 ? 8 : 44)
    .toString()
    .replaceAll("\0", "");

const PRICES: Wire = { voice: { per_character: 0.001 }, painter: { per_image: 0.04 } };

type Job = "transcribe" | "describe" | "speak" | "draw" | "chat";

/** A promise with its `open`. */
export function gate() {
  let open!: () => void;
  return Object.assign(new Promise<void>((resolve) => (open = resolve)), { open });
}

/** OpenAI's endpoints for audio and pictures on loopback, and a chat whose pieces a test can hold back. */
export class MediaServer {
  url = "";
  /** What each job was asked for, and of a chat its last message. */
  readonly asked: Record<Job, string[]> = { transcribe: [], describe: [], speak: [], draw: [], chat: [] };
  readonly bodies: Wire[] = [];
  /** Runs before each answer. A number is the status of an error, and 0 drops the connection. */
  before: (job: Job, words: string, body: Wire) => unknown = () => {};
  /** The pieces of an answer. A promise is waited for, and `null` drops the connection. */
  chat: (last: string) => (string | Promise<unknown> | null)[] = (last) => [last];
  /** Whether speech can be Opus. If not, it is WAV. */
  hasOpus = true;

  /** The config's `models`. */
  get models(): Wire {
    const names = ["ears", "eyes", "voice", "painter", "talker"];
    return Object.fromEntries(
      names.map((model) => [
        model,
        { price: PRICES[model], provider: { type: "openai", api_base: this.url, model } },
      ]),
    );
  }

  async start(): Promise<this> {
    const server = createServer(async (request, response) => {
      if (request.method === "GET") return response.end("{}");
      const [job, words, body] = await read(
        request.url ?? "",
        await buffer(request),
        request.headers["content-type"],
      );
      this.asked[job].push(words);
      this.bodies.push(body);
      const status = await this.before(job, words, body);
      if (status === 0) return response.destroy();
      const send = (type: string, content: Buffer | object, code = 200) =>
        response
          .writeHead(code, { "content-type": type })
          .end(Buffer.isBuffer(content) ? content : JSON.stringify(content));
      if (typeof status === "number") return send("application/json", { error: { message: "No." } }, status);
      if (job === "transcribe") return send("application/json", { text: words });
      if (job === "draw")
        return send("application/json", { data: [{ b64_json: png(words).toString("base64") }] });
      if (job === "speak")
        return body.response_format === "opus" && this.hasOpus
          ? send("audio/ogg", ogg(words))
          : send("audio/wav", wav(words));
      response.writeHead(200, { "content-type": "text/event-stream" });
      const event = (data: object) =>
        new Promise((sent) => response.write(`data: ${JSON.stringify(data)}\n\n`, sent));
      for (const piece of job === "chat" ? this.chat(words) : [`It shows ${words}.`]) {
        if (piece === null) return response.destroy();
        await (typeof piece === "string" ? event(chatChunk({ content: piece })) : piece);
      }
      await event(chatChunk({}, "stop"));
      return response.end("data: [DONE]\n\n");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return this;
  }
}

async function read(path: string, bytes: Buffer, type = ""): Promise<[Job, string, Wire]> {
  if (path.endsWith("/transcriptions")) {
    const form = await new Response(new Uint8Array(bytes), { headers: { "content-type": type } }).formData();
    const sound = Buffer.from(await (form.get("file") as File).arrayBuffer());
    return ["transcribe", wordsIn(sound), Object.fromEntries(form)];
  }
  const body = JSON.parse(bytes.toString());
  if (path.endsWith("/speech")) return ["speak", body.input, body];
  if (path.endsWith("/generations")) return ["draw", body.prompt, body];
  const { content } = body.messages.at(-1);
  if (body.model !== "eyes") return ["chat", content, body];
  const url = content.find?.((part: Wire) => part.image_url)?.image_url.url ?? "";
  return ["describe", wordsIn(Buffer.from(url.split(",")[1] ?? "", "base64")), body];
}
