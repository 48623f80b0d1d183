# Each run is one turn. Runs with the same --thread share the conversation.
graph: 1
name: chat
description: A chat that remembers earlier turns. Run it again on the same thread.
x-try: [-i, My name is Ada., --thread, ada]

input:
  message: string

state:
  conversation: { reduce: messages, scope: thread }

defaults:
  model: anthropic/claude-opus-5

nodes:
  assistant:
    type: agent
    system: You are a friendly assistant. Keep your answers short.
    prompt: "{{ input.message }}"
    history: conversation
    next: answer

  answer:
    type: output
    value:
      turn: "{{ size(state.conversation.filter(message, message.role == 'user')) }}"
      reply: "{{ results.assistant }}"
