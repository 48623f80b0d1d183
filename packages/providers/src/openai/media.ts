import type { Connection, Provider } from "@graph/runtime";
import type { MediaServer } from "./exchange.ts";

export type MediaMethods = Required<Pick<Provider, "transcribe" | "generate">>;

/** OpenAI's endpoints for audio, pictures and video. Few programs use them, so they are loaded on demand. */
export function mediaMethods(connect: (request: Connection) => Promise<MediaServer>): MediaMethods {
  return {
    async transcribe(request, { signal }) {
      const { transcribe } = await import("./audio.ts");
      return transcribe(await connect(request), request, signal);
    },
    async generate(request, { signal }) {
      const server = await connect(request);
      if (request.make === "speech") return (await import("./audio.ts")).speak(server, request, signal);
      if (request.make === "image") return (await import("./images.ts")).draw(server, request, signal);
      return (await import("./videos.ts")).film(server, request, signal);
    },
  };
}
