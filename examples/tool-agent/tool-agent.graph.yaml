graph: 1
name: tool-agent
description: Answers questions about a shop's stock by calling tools written in TypeScript.
x-try: [-i, What would two kettles and a toaster cost?]

input:
  question: string

defaults:
  model: anthropic/claude-opus-5

tools:
  find_products:
    run: ./shop.ts#findProducts
    description: Finds products by a word in their name, with price and stock.
    input: { query: string }
  quote:
    run: ./shop.ts#quote
    description: Gives the total price of an order, and refuses one that is not in stock.
    input:
      lines: [{ sku: string, quantity: { type: integer, minimum: 1 } }]

nodes:
  assistant:
    type: agent
    system: You work in a kitchen shop. Take every price and total from the tools, never from memory.
    prompt: "{{ input.question }}"
    tools: [find_products, quote]
    max_turns: 6
    on_max_turns: answer
