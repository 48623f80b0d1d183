// Written on 2027-01-02 by `npm run prices`, from LiteLLM 1.115.1 (MIT, Berri AI).

/** USD for one unit, by the kind of work and the model. */
export const MEDIA_TABLE: Record<string, Record<string, Record<string, number>>> = {
  transcript: {
    "openai/gpt-4o-mini-transcribe": { inputTokens: 1.25e-6, audioTokens: 3e-6, outputTokens: 5e-6 },
    "openai/gpt-4o-transcribe": { inputTokens: 2.5e-6, audioTokens: 6e-6, outputTokens: 1e-5 },
    "openai/gpt-4o-transcribe-diarize": { inputTokens: 2.5e-6, audioTokens: 6e-6, outputTokens: 1e-5 },
    "openai/gpt-transcribe": { seconds: 7.5e-5 },
    "openai/whisper-1": { seconds: 1e-4 },
  },
  speech: {
    "openai/tts-1": { characters: 1.5e-5 },
    "openai/tts-1-1106": { characters: 1.5e-5 },
    "openai/tts-1-hd": { characters: 3e-5 },
    "openai/tts-1-hd-1106": { characters: 3e-5 },
  },
  image: {
    "openai/chatgpt-image-latest": { inputTokens: 5e-6, outputTokens: 3.2e-5 },
    "openai/gpt-image-1": { inputTokens: 5e-6, outputTokens: 4e-5 },
    "openai/gpt-image-1-mini": { inputTokens: 2e-6, outputTokens: 8e-6 },
    "openai/gpt-image-1.5": { inputTokens: 5e-6, outputTokens: 3.2e-5 },
    "openai/gpt-image-2": { inputTokens: 5e-6, outputTokens: 3e-5 },
    "openai/gpt-image-2.5-flare": { inputTokens: 5e-6, outputTokens: 3e-5 },
    "openai/gpt-image-2.5-sunburst": { inputTokens: 5e-6, outputTokens: 3e-5 },
    "openai/gpt-image-2.6-flare": { inputTokens: 5e-6, outputTokens: 3e-5 },
    "openai/gpt-image-2.6-sunburst": { inputTokens: 5e-6, outputTokens: 3e-5 },
  },
  video: {
    "openai/sora-2": { seconds: 1e-1 },
    "openai/sora-2-pro": { seconds: 3e-1 },
    "openai/sora-2-pro-high-res": { seconds: 5e-1 },
  },
};
