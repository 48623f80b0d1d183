graph: 1
name: review
description: Scores a draft, and asks an editor about it.
input:
  draft: string
  tone?: dry|warm
  limit: { type: integer, default: 3, description: The most notes to keep. }
state:
  notes: { type: [string], reduce: append }
  best: { type: number, default: 0, reduce: ./reducers.ts#highest }
  owner: string
tools:
  lookup: { description: Finds a word., input: { word: string }, writes: notes }
start: [count, spell]
nodes:
  count:
    type: transform
    value: { words: "{{ size(input.draft.split(' ')) }}" }
    next: score
  spell:
    type: tool
    tool: lookup
    with: { word: "{{ input.draft }}" }
    next: score
  score:
    type: code
    description: Rates the draft.
    with: { words: "{{ results.count.words }}", tone: "{{ input.tone }}", said: "{{ results.editor.note }}" }
    output: { points: number }
    writes: [notes, best]
    max_visits: 3
    on_exhausted: pass
    next: { pass: tidy, ask: editor }
  editor:
    type: human
    prompt: Is it good?
    form: { note?: string }
    next: { keep: tidy, redo: score }
  tidy:
    type: graph
    with: { text: "{{ input.draft }}" }
    nodes:
      score: { type: code, with: { text: "{{ input.text }}" }, output: { text: string } }
    next: done
  done:
    type: output
    value: { text: "{{ results.tidy.text }}" }
