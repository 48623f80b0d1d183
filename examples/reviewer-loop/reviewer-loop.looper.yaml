# reviewer-loop.graph.yaml in graph_looper's format, which `graph run reviewer-loop --state` runs.
name: reviewer-loop
description: Plans a piece of work, does it, and revises it for three parallel reviewers, twice at most.
vars: { tone: plain }
defaults: { max_visits: 2 }

nodes:
  - { id: task, type: input }

  - id: planner
    join: any
    prompt: |
      Break this task into at most five steps, and say what a good result must contain.

      Task: {{ task }}

      Objections to your previous plan, if any: {{ results.plan_reviewer }}

  - id: plan_reviewer
    prompt: |
      Would following this plan complete the task? Point out missing or needless steps.

      Task: {{ task }}

      Plan: {{ inputs.planner }}

  - id: plan_approved
    type: gate
    choices: [approve, revise]
    on_exhausted: approve
    prompt: |
      Approve the plan unless this review finds a gap that would spoil the result.

      {{ inputs.plan_reviewer }}

  - id: worker
    mode: resident
    keep_last: 2
    join: any
    system: Reply with the finished work only. Its tone is {{ vars.tone }}.
    prompt: |
      Task: {{ task }}

      Plan: {{ results.planner }}

      Changes that the reviewers ask for, if any: {{ results.synthesize }}

  - id: reviewer_structure
    prompt: |
      Judge only how this is organised. Is it in a sensible order, with nothing said twice?

      {{ inputs.worker }}

  - id: reviewer_correctness
    prompt: |
      Judge only whether this is true. Quote each claim that is wrong or overstated.

      {{ inputs.worker }}

  - id: reviewer_fidelity
    prompt: |
      Judge only whether the work does what was asked, no more and no less.

      Asked: {{ task }}

      Work: {{ inputs.worker }}

  - id: synthesize
    prompt: |
      Merge these reviews into one list of required changes. Leave out matters of taste.

      {{ input }}

  - id: checks_pass
    type: gate
    choices: [pass, fail]
    on_exhausted: pass
    prompt: |
      Choose pass if this list requires no change, and fail if it requires any.

      {{ inputs.synthesize }}

  - id: haiku
    prompt: |
      Write one haiku that captures the main point of this text. Reply with its three lines only.

      {{ results.worker }}

  - { id: send, type: output, prompt: "{{ results.worker }}\n\n{{ inputs.haiku }}" }

edges:
  - { from: task, to: planner }
  - { from: planner, to: worker }
  - { from: planner, to: plan_reviewer }
  - { from: plan_reviewer, to: plan_approved }
  - { from: worker, to: reviewer_structure }
  - { from: worker, to: reviewer_correctness }
  - { from: worker, to: reviewer_fidelity }
  - { from: reviewer_structure, to: synthesize }
  - { from: reviewer_correctness, to: synthesize }
  - { from: reviewer_fidelity, to: synthesize }
  - { from: synthesize, to: checks_pass }
  - { from: checks_pass, to: worker, when: fail }
  - { from: checks_pass, to: plan_approved, when: pass }
  - { from: plan_approved, to: planner, when: revise }
  - { from: plan_approved, to: haiku, when: approve }
  - { from: haiku, to: send }
