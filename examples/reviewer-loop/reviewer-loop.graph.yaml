graph: 1
name: reviewer-loop
description: Plans a piece of work, does it, and revises it for three parallel reviewers, twice at most.
x-try: [-i, Explain in three sentences why a database index speeds up reads.]

input:
  task: string

vars:
  tone: plain

defaults:
  model: anthropic/claude-opus-5
  max_input_chars: 40000 # gives `graph validate` a size to bound the cost by

nodes:
  task:
    type: transform
    value: "{{ input.task }}"
    next: planner

  planner:
    type: agent
    prompt: |
      Break this task into at most five steps, and say what a good result must contain.

      Task: {{ results.task }}

      Objections to your previous plan, if any: {{ results.plan_reviewer }}
    next: [worker, plan_reviewer] # The plan is reviewed while the work is done.

  plan_reviewer:
    type: agent
    prompt: |
      Would following this plan complete the task? Point out missing or needless steps.

      Task: {{ results.task }}

      Plan: {{ results.planner }}
    next: plan_approved

  # It also waits for the work and its checks, so what is sent always follows the plan that was approved.
  plan_approved:
    type: gate
    prompt: |
      Approve the plan unless this review finds a gap that would spoil the result.

      {{ results.plan_reviewer }}
    max_visits: 2
    on_exhausted: approve
    next: { approve: haiku, revise: planner }

  worker:
    type: agent
    mode: resident # It remembers its earlier attempts. The reviewers start afresh each time.
    keep_last: 2
    system: Reply with the finished work only. Its tone is {{ vars.tone }}.
    prompt: |
      Task: {{ results.task }}

      Plan: {{ results.planner }}

      Changes that the reviewers ask for, if any: {{ results.synthesize }}
    next: [reviewer_structure, reviewer_correctness, reviewer_fidelity]

  reviewer_structure:
    type: agent
    prompt: |
      Judge only how this is organised. Is it in a sensible order, with nothing said twice?

      {{ results.worker }}
    next: synthesize

  reviewer_correctness:
    type: agent
    prompt: |
      Judge only whether this is true. Quote each claim that is wrong or overstated.

      {{ results.worker }}
    next: synthesize

  reviewer_fidelity:
    type: agent
    prompt: |
      Judge only whether the work does what was asked, no more and no less.

      Asked: {{ results.task }}

      Work: {{ results.worker }}
    next: synthesize

  # It waits for all three reviewers, and `previous` has each review under a heading.
  synthesize:
    type: agent
    prompt: |
      Merge these reviews into one list of required changes. Leave out matters of taste.

      {{ previous }}
    next: checks_pass

  # The work is revised twice at most, and then goes out as it is.
  checks_pass:
    type: gate
    prompt: |
      Choose pass if this list requires no change, and fail if it requires any.

      {{ results.synthesize }}
    max_visits: 2
    on_exhausted: pass
    next: { pass: plan_approved, fail: worker }

  haiku:
    type: agent
    prompt: |
      Write one haiku that captures the main point of this text. Reply with its three lines only.

      {{ results.worker }}
    next: send

  # The work goes out exactly as it was reviewed. The haiku only follows it.
  send:
    type: output
    value: |-
      {{ results.worker }}

      {{ results.haiku }}
