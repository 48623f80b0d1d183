graph: 1
name: triage
description: Routes a support ticket by rules, and asks a model only when no rule holds.
x-try: [-i, I was charged twice for my March invoice.]

input:
  ticket: string

defaults:
  model: anthropic/claude-opus-5
  max_input_chars: 40000 # gives `graph validate` a size to bound the cost by

nodes:
  classify:
    type: gate
    source: "{{ input.ticket }}"
    rules: # The first that holds wins, at no cost.
      - { matches: '\b(outage|data loss|breach)\b', choice: urgent }
      - { contains: [invoice, charged, payment], choice: billing }
      - { matches: '\b(crash(es|ed)?|exception|error \d+)\b', choice: technical }
    prompt: "Which team should take this ticket? {{ input.ticket }}"
    fallback: general
    next:
      general: { to: reply, description: Questions and anything else. }
      billing: { to: reply, description: Money and subscriptions. }
      technical: { to: reply, description: Something does not work. }
      urgent: { to: page, description: Many users are affected or data is at risk. }

  reply:
    type: agent
    prompt: |
      Tell this customer in two sentences that our {{ results.classify.choice }} team has their ticket.
      Promise no outcome.

      {{ input.ticket }}
    next: routed

  page:
    type: transform
    value: The engineer on call is looking at this now.
    next: routed

  routed:
    type: output
    value:
      queue: "{{ results.classify.choice }}"
      reply: "{{ previous }}"
