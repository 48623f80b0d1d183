# Copy it with `graph examples ask-documents --copy`, and fill its index with `graph ingest --graph ask-documents`.
graph: 1
name: ask-documents
description: Answers a question from a folder of documents, names its sources, and searches again in other words if need be.
x-try: [-i, Can I keep holiday that I have not used?]

input:
  question: string

defaults:
  model: anthropic/claude-opus-5

tools:
  handbook:
    plugin: "@graph/plugin-retrieval"
    config:
      sources: [./handbook]
      # Without a model it searches by words. To search by meaning too:
      # embedding: openai/text-embedding-3-small

nodes:
  find:
    type: tool
    tool: handbook.search
    with:
      query: "{{ visit == 1 ? input.question : results.reword }}"
    next: enough

  enough:
    type: gate
    prompt: |
      Question: {{ input.question }}

      Passages: {{ results.find.passages }}

      Do the passages answer the question?
    max_visits: 2
    on_exhausted: give_up
    next:
      answer: { to: answer, description: They do. }
      retry: { to: reword, description: "They do not, and other words might find more." }
      give_up: { to: unknown, description: The documents are about something else. }

  reword:
    type: agent
    prompt: |
      A search of a staff handbook found nothing for: {{ input.question }}
      Your last try, if any: {{ results.reword }}
      Reply with only a new query, in the words that the handbook would use.
    next: find

  answer:
    type: agent
    system: Answer from the passages alone, and list the source of each one that you use.
    prompt: |
      Question: {{ input.question }}

      Passages: {{ results.find.passages }}
    output: { answer: string, sources: [string] }
    next: answered

  answered:
    type: output

  unknown:
    type: output
    value: { answer: The documents do not say., sources: [] }
