graph: 1
name: summarize-documents
description: Summarises each document in a folder in parallel, then writes one digest.

vars:
  folder: "" # Try --var folder=./notes. Empty means the sample documents.

defaults:
  model: anthropic/claude-opus-5
  max_input_chars: 40000 # gives `graph validate` a size to bound the cost by

input: {}

limits:
  max_parallel: 4

nodes:
  documents:
    type: code
    run: ./documents.mjs#readDocuments
    with: { folder: "{{ vars.folder }}" }
    output:
      files: [{ name: string, text: string }]
    next: summaries

  summaries:
    type: map
    over: "{{ results.documents.files }}"
    max_items: 200
    each:
      type: agent
      max_input_chars: 40000
      retry: 1
      prompt: |
        Summarise "{{ item.name }}" in one sentence, and list what it asks anyone to do.

        {{ item.text }}
      output: { summary: string, actions: [string] }
    next: digest

  digest:
    type: agent
    prompt: |
      Write a digest of one paragraph from these summaries, ending with the open actions.

      {{ results.summaries }}
