import { existsSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "./calls.ts";
import { CACHE, type ModelServer, startModelServer } from "./model-server.ts";

/** Whisper at `/audio/transcriptions`, and a Piper voice at `/audio/speech`. Both take any model's name. */
export interface SpeechServer extends ModelServer {
  /** A WAV file of the text, which is the same each time. */
  say(text: string): Promise<Buffer>;
  /** What Whisper hears in a sound file. */
  hear(sound: Uint8Array): Promise<string>;
}

const MODELS = join(CACHE, "media");
const SCRIPT = join(import.meta.dirname, "../../../scripts/media-models/serve-speech.py");
const SETUP = "Run scripts/serve-media-setup.sh.";

export async function startSpeechServer(): Promise<SpeechServer> {
  if (!existsSync(join(MODELS, "whisper-tiny")))
    throw new Error(`There are no models in ${MODELS}. ${SETUP}`);
  const port = await freePort();
  const server = await startModelServer(
    [join(MODELS, "python/bin/python"), SCRIPT, MODELS, `${port}`],
    port,
    SETUP,
  );

  async function post(path: string, body: string | FormData): Promise<Response> {
    const response = await fetch(`${server.baseUrl}/audio/${path}`, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  return {
    ...server,
    async say(input) {
      const request = { model: "piper-ljspeech", input, response_format: "wav" };
      return Buffer.from(await (await post("speech", JSON.stringify(request))).arrayBuffer());
    },
    async hear(sound) {
      const form = new FormData();
      form.set("model", "whisper-tiny");
      form.set("response_format", "text");
      form.set("file", new Blob([new Uint8Array(sound)]));
      return (await post("transcriptions", form)).text();
    },
  };
}
