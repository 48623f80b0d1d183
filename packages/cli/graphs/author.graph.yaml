graph: 1
name: author
description: Writes a graph from a description or photos, and repairs it until it passes validation.

input:
  description: string
  images: [string]
  attempts: integer
  model: string # The model that the new graph is to use.
  file: string # What diagnostics call the new graph.
  reference: string # The manual's page on the graph file.

state:
  drafts: { type: [object], reduce: append }

nodes:
  author:
    type: agent
    mode: resident # It keeps the request, the photos and its earlier drafts.
    system_file: ./author.prompt.md
    prompt: |-
      {{ visit == 1 ? "Write a graph for this workflow. Its default model is " + input.model + "." : "The validator found the problems below. Fix them all without dropping any part of the workflow, and send the whole file again." }}

      {{ visit > 1 ? results.check.feedback : input.description != "" ? input.description : "The workflow is in the attached pictures." }}
    attach: "{{ visit == 1 ? input.images : [] }}"
    max_tokens: 16000
    next: check

  check:
    type: code # The command registers its handler.
    with: { reply: "{{ results.author }}", file: "{{ input.file }}" }
    output: { yaml: string, valid: boolean, diagnostics: [object], feedback: string }
    set: { drafts: "{{ [result] }}" }
    next: decide

  decide:
    type: gate
    rules:
      - { if: results.check.feedback == "", choice: stop }
      - { if: visit >= input.attempts, choice: stop }
    default: repair
    max_visits: 19
    on_exhausted: stop
    next: { repair: author, stop: done }

  done:
    type: output
    value: "{{ state.drafts }}"
