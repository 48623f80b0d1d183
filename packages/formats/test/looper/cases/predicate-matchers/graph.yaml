name: predicate-matchers
nodes:
  - { id: start, type: input }
  - id: contains_list
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: [pear, APPLE]
        choice: hit
  - id: contains_scalar
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: ripe app
        choice: hit
  - id: contains_number
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: 12
        choice: hit
  - id: contains_none
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: [plum, fig]
        choice: hit
  - id: contains_empty_list
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: []
        choice: hit
  - id: contains_empty_needle
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - contains: [""]
        choice: hit
  - id: contains_casefold
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "Große Straße"
    rules:
      - contains: STRASSE
        choice: hit
  - id: equals_trimmed
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "  Ready \n"
    rules:
      - equals: " READY"
        choice: hit
  - id: equals_partial
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "ready now"
    rules:
      - equals: ready
        choice: hit
  - id: equals_number
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "7"
    rules:
      - equals: 7
        choice: hit
  - id: not_empty_text
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - not_empty: true
        choice: hit
  - id: not_empty_blank
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: " \t\n"
    rules:
      - not_empty: true
        choice: hit
  - id: wants_empty
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: "{{ vars.absent }}"
    rules:
      - not_empty: false
        choice: hit
  - id: empty_source
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    source: ""
    rules:
      - not_empty: true
        choice: hit
  - id: always_on
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - always: true
        choice: hit
  - id: always_off
    type: gate
    mode: predicate
    choices: [hit, miss]
    on_exhausted: miss
    default: miss
    rules:
      - always: false
        choice: hit
  - id: end
    type: output
    join: any
    prompt: |
      contains_list={{ data.contains_list.choice }}
      contains_scalar={{ data.contains_scalar.choice }}
      contains_number={{ data.contains_number.choice }}
      contains_none={{ data.contains_none.choice }}
      contains_empty_list={{ data.contains_empty_list.choice }}
      contains_empty_needle={{ data.contains_empty_needle.choice }}
      contains_casefold={{ data.contains_casefold.choice }}
      equals_trimmed={{ data.equals_trimmed.choice }}
      equals_partial={{ data.equals_partial.choice }}
      equals_number={{ data.equals_number.choice }}
      not_empty_text={{ data.not_empty_text.choice }}
      not_empty_blank={{ data.not_empty_blank.choice }}
      wants_empty={{ data.wants_empty.choice }}
      empty_source={{ data.empty_source.choice }}
      always_on={{ data.always_on.choice }}
      always_off={{ data.always_off.choice }}
edges:
  - { from: start, to: contains_list }
  - { from: contains_list, to: end, when: hit }
  - { from: contains_list, to: end, when: miss }
  - { from: start, to: contains_scalar }
  - { from: contains_scalar, to: end, when: hit }
  - { from: contains_scalar, to: end, when: miss }
  - { from: start, to: contains_number }
  - { from: contains_number, to: end, when: hit }
  - { from: contains_number, to: end, when: miss }
  - { from: start, to: contains_none }
  - { from: contains_none, to: end, when: hit }
  - { from: contains_none, to: end, when: miss }
  - { from: start, to: contains_empty_list }
  - { from: contains_empty_list, to: end, when: hit }
  - { from: contains_empty_list, to: end, when: miss }
  - { from: start, to: contains_empty_needle }
  - { from: contains_empty_needle, to: end, when: hit }
  - { from: contains_empty_needle, to: end, when: miss }
  - { from: start, to: contains_casefold }
  - { from: contains_casefold, to: end, when: hit }
  - { from: contains_casefold, to: end, when: miss }
  - { from: start, to: equals_trimmed }
  - { from: equals_trimmed, to: end, when: hit }
  - { from: equals_trimmed, to: end, when: miss }
  - { from: start, to: equals_partial }
  - { from: equals_partial, to: end, when: hit }
  - { from: equals_partial, to: end, when: miss }
  - { from: start, to: equals_number }
  - { from: equals_number, to: end, when: hit }
  - { from: equals_number, to: end, when: miss }
  - { from: start, to: not_empty_text }
  - { from: not_empty_text, to: end, when: hit }
  - { from: not_empty_text, to: end, when: miss }
  - { from: start, to: not_empty_blank }
  - { from: not_empty_blank, to: end, when: hit }
  - { from: not_empty_blank, to: end, when: miss }
  - { from: start, to: wants_empty }
  - { from: wants_empty, to: end, when: hit }
  - { from: wants_empty, to: end, when: miss }
  - { from: start, to: empty_source }
  - { from: empty_source, to: end, when: hit }
  - { from: empty_source, to: end, when: miss }
  - { from: start, to: always_on }
  - { from: always_on, to: end, when: hit }
  - { from: always_on, to: end, when: miss }
  - { from: start, to: always_off }
  - { from: always_off, to: end, when: hit }
  - { from: always_off, to: end, when: miss }
