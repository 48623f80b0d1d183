# draft-critique.graph.yaml in graph_looper's format, which `graph run draft-critique --state` runs.
name: draft-critique
description: Revises a draft until a critic is content, and keeps a lesson in the state file.
vars: { tone: plain }

nodes:
  - { id: brief, type: input }

  - id: writer
    mode: resident
    keep_last: 2
    join: any
    system: You write short prose, whose tone is {{ vars.tone }}. Reply with the text itself and no comment on it.
    prompt: |
      Write this: {{ task }}

      Lessons from earlier jobs, if any: {{ state.lessons }}

      An editor's notes on your previous attempt, if any: {{ results.critic }}

  - id: critic
    prompt: |
      You are an editor. The writer was asked for this: {{ task }}

      <draft>
      {{ inputs.writer }}
      </draft>

      List what would confuse or mislead a reader, worst first. If nothing would, say that it is ready.

  - id: good_enough
    type: gate
    choices: [ship, revise]
    on_exhausted: ship
    prompt: |
      Going by these editor's notes, can the draft go out as it is?

      {{ results.critic }}

  - id: notes
    type: transform
    op: template
    prompt: "{{ results.notes }}\n{{ inputs.critic }}"

  - id: lesson
    writes_state: lessons
    state_append: true
    state_limit: 10
    prompt: |
      An editor gave these notes on successive drafts: {{ results.notes }}

      Turn them into one short rule that would improve a first draft on any subject.

  - { id: final, type: output, prompt: "{{ results.writer }}" }

edges:
  - { from: brief, to: writer }
  - { from: writer, to: critic }
  - { from: critic, to: notes }
  - { from: notes, to: good_enough }
  - { from: good_enough, to: writer, when: revise }
  - { from: good_enough, to: lesson, when: ship }
  - { from: lesson, to: final }
