import { type GenerateRequest, type GenerateResult, ProviderError } from "@graph/runtime";
import { isList, isObject, type JsonObject } from "@graph/spec/json";
import type OpenAI from "openai";
import { subjectOf } from "../common/errors.ts";
import { bodyOf, exchange, type MediaServer, objectOf, unexpected, usageIn } from "./exchange.ts";

export async function draw(
  server: MediaServer,
  { model, prompt, size, quality, format, options }: GenerateRequest,
  signal: AbortSignal,
): Promise<GenerateResult> {
  const { client, endpoint } = server;
  // The GPT models always give base64, and refuse to be asked for it. Others give a URL unless they are.
  const asksForBase64 = !/gpt-image/.test(model);
  const body = bodyOf<OpenAI.ImageGenerateParamsNonStreaming>(
    { ...(asksForBase64 && { response_format: "b64_json" }), ...options },
    { model, prompt, size, quality, output_format: format },
  );
  const answer = await exchange(server, signal, (sending) => client.images.generate(body, sending));
  const said = objectOf(answer, endpoint);
  const [image] = isList(said.data) ? said.data : [];
  const { b64_json: base64, url } = isObject(image) ? image : ({} as JsonObject);
  const given = base64 || url;
  if (typeof given !== "string") throw unexpected(answer, endpoint);
  const bytes =
    base64 || given.startsWith("data:")
      ? decoded(given.replace(/^data:[^,]*,/, ""))
      : await download(server, given, signal);
  if (!bytes) throw unexpected(answer, endpoint);
  const kind = typeof said.output_format === "string" ? said.output_format : (body.output_format ?? "png");
  return { bytes, mediaType: `image/${kind}`, usage: usageIn(said) };
}

function decoded(base64: string): Uint8Array | undefined {
  try {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  } catch {
    return undefined;
  }
}

/** Only from the server itself: any other address could lead into this machine's network. */
async function download(server: MediaServer, address: string, signal: AbortSignal): Promise<Uint8Array> {
  const { client, endpoint } = server;
  const url = URL.canParse(address, client.baseURL) ? new URL(address, client.baseURL) : undefined;
  if (url?.origin !== new URL(client.baseURL).origin) {
    throw new ProviderError(
      "bad-response",
      `${subjectOf(endpoint)} gave a link to another host in place of the picture, and that is not followed. Have it answer with b64_json.`,
    );
  }
  try {
    return (await exchange(server, signal, (sending) => client.get(url.href, sending))).bytes;
  } catch (error) {
    // The picture has been made, so this must not pass for a request that was turned away.
    throw error instanceof ProviderError ? new ProviderError(error.code, error.message) : error;
  }
}
