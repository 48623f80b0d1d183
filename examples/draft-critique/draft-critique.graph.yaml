graph: 1
name: draft-critique
description: Revises a draft until a critic is content, and remembers a lesson for the next run.
x-try: [-i, Announce that the office closes on Friday for repairs.]

input:
  brief: string

vars:
  tone: plain

state:
  notes: { type: [string], reduce: append }

defaults:
  model: anthropic/claude-opus-5
  max_input_chars: 40000 # gives `graph validate` a size to bound the cost by

nodes:
  brief:
    type: transform
    value: "{{ input.brief }}"
    next: writer

  writer:
    type: agent
    mode: resident # It remembers its earlier drafts.
    keep_last: 2
    system: You write short prose, whose tone is {{ vars.tone }}. Reply with the text itself and no comment on it.
    prompt: |
      Write this: {{ results.brief }}

      Lessons from earlier jobs, if any: {{ memory.lessons }}

      An editor's notes on your previous attempt, if any: {{ results.critic }}
    next: critic

  critic:
    type: agent
    prompt: |
      You are an editor. The writer was asked for this: {{ results.brief }}

      <draft>
      {{ results.writer }}
      </draft>

      List what would confuse or mislead a reader, worst first. If nothing would, say that it is ready.
    next: good_enough

  good_enough:
    type: gate
    prompt: |
      Going by these editor's notes, can the draft go out as it is?

      {{ results.critic }}
    max_visits: 3
    on_exhausted: ship
    next:
      ship: [lesson, final]
      revise: writer
    set:
      notes: "{{ results.critic }}"

  lesson:
    type: agent
    prompt: |
      An editor gave these notes on successive drafts: {{ state.notes }}

      Turn them into one short rule that would improve a first draft on any subject.
    remember: { key: lessons, append: true, limit: 10 }

  final:
    type: output
    value: "{{ results.writer }}"
