name: predicate-reasons
nodes:
  - { id: start, type: input }
  - id: by_contains
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: [zebra, Owl]
        choice: hit
  - id: by_quote
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: "it's"
        choice: hit
  - id: by_equals
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "Yes"
    rules:
      - equals: "yes"
        choice: hit
  - id: by_regex
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - matches: 'o\w+'
        choice: hit
  - id: by_filled
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - not_empty: true
        choice: hit
  - id: by_blank
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: ""
    rules:
      - not_empty: false
        choice: hit
  - id: by_always
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - always: true
        choice: hit
  - id: by_default
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: zebra
        choice: hit
  - id: end
    type: output
    join: any
    prompt: |
      by_contains={{ inputs.by_contains }}
      by_quote={{ inputs.by_quote }}
      by_equals={{ inputs.by_equals }}
      by_regex={{ inputs.by_regex }}
      by_filled={{ inputs.by_filled }}
      by_blank={{ inputs.by_blank }}
      by_always={{ inputs.by_always }}
      by_default={{ inputs.by_default }}
edges:
  - { from: start, to: by_contains }
  - { from: by_contains, to: end, when: hit }
  - { from: by_contains, to: end, when: miss }
  - { from: start, to: by_quote }
  - { from: by_quote, to: end, when: hit }
  - { from: by_quote, to: end, when: miss }
  - { from: start, to: by_equals }
  - { from: by_equals, to: end, when: hit }
  - { from: by_equals, to: end, when: miss }
  - { from: start, to: by_regex }
  - { from: by_regex, to: end, when: hit }
  - { from: by_regex, to: end, when: miss }
  - { from: start, to: by_filled }
  - { from: by_filled, to: end, when: hit }
  - { from: by_filled, to: end, when: miss }
  - { from: start, to: by_blank }
  - { from: by_blank, to: end, when: hit }
  - { from: by_blank, to: end, when: miss }
  - { from: start, to: by_always }
  - { from: by_always, to: end, when: hit }
  - { from: by_always, to: end, when: miss }
  - { from: start, to: by_default }
  - { from: by_default, to: end, when: hit }
  - { from: by_default, to: end, when: miss }
