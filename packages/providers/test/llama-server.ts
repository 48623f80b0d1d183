import { existsSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "./calls.ts";
import { CACHE, type ModelServer, startModelServer } from "./model-server.ts";

export { STARTUP_MS } from "./model-server.ts";

export interface LlamaServer extends ModelServer {
  model: string;
}

const MODELS = {
  chat: "smollm2-135m-instruct",
  embedding: "all-minilm-l6-v2",
  vision: "smolvlm-256m-instruct",
};
const SETUP = "Run scripts/serve-model-setup.sh";

/** The program and arguments that serve a real model on a loopback port. */
export function llamaCommand(kind: keyof typeof MODELS, port: number, context = 8192): [string, ...string[]] {
  const installed = join(CACHE, "llama.cpp", "bin", "llama-server");
  const binary = process.env.LLAMA_SERVER || (existsSync(installed) ? installed : "llama-server");
  // One thread: llama.cpp's workers spin while they wait, which is far slower on a busy machine.
  const settings = {
    ...filesOf(kind),
    alias: MODELS[kind],
    host: "127.0.0.1",
    port,
    "ctx-size": context,
    threads: 1,
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  return [binary, ...args, kind === "embedding" ? "--embeddings" : "--jinja"];
}

function filesOf(kind: keyof typeof MODELS): Record<string, string> {
  if (kind === "vision") {
    const folder = join(CACHE, "media", MODELS.vision);
    if (!existsSync(folder))
      throw new Error(`There is no model at ${folder}. Run scripts/serve-media-setup.sh.`);
    return { model: join(folder, "text.gguf"), mmproj: join(folder, "vision.gguf"), "flash-attn": "off" };
  }
  const model = (kind === "chat" && process.env.LLAMA_MODEL) || join(CACHE, `${MODELS[kind]}.gguf`);
  if (!existsSync(model))
    throw new Error(`There is no model at ${model}. ${SETUP}, or set LLAMA_MODEL to a GGUF file.`);
  return { model };
}

export async function startLlamaServer(
  kind: keyof typeof MODELS = "chat",
  context?: number,
): Promise<LlamaServer> {
  const port = await freePort();
  // The server takes settings from LLAMA_* variables too.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("LLAMA_")));
  // The picture's encoder uses BLAS only when told to, and conda-forge's build is several times slower without.
  if (kind === "vision") env.MTMD_BACKEND_DEVICE = "BLAS";
  const advice = `${SETUP}, or set LLAMA_SERVER to its path.`;
  const server = await startModelServer(llamaCommand(kind, port, context), port, advice, env);
  return { ...server, model: MODELS[kind] };
}
