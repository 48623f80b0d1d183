# Listens to your microphone, and answers aloud. It needs ffmpeg, and headphones, or it hears its own answers.
#
#   export OPENAI_API_KEY=...
#   graph agents leader
#   node play.mjs
#   graph agents shutdown

models:
  # For models on your own machine, give the api_base of any server that has OpenAI's endpoints.
  ears:
    provider:
      { type: openai, api_base: "https://api.openai.com", api_key_env: OPENAI_API_KEY, model: whisper-1 }
  brain:
    provider:
      { type: openai, api_base: "https://api.openai.com", api_key_env: OPENAI_API_KEY, model: gpt-4.1-mini }
  # OpenAI is retiring its speech models. docs/reference/prices.md has the dates.
  voice:
    provider: { type: openai, api_base: "https://api.openai.com", api_key_env: OPENAI_API_KEY, model: tts-1 }

agents:
  assistant:
    realtime_audio: true
    inputs: [heard]
    output: answers
    route: { audio: ears }
    model: brain
    answer_in: { speech: voice }
    prompt: You are a voice assistant. Answer in one or two short sentences.
    history_limit: 20
