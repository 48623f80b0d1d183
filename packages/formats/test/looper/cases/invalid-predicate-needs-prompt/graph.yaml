name: invalid-predicate-needs-prompt
nodes:
  - { id: start, type: input }
  - {
      id: g,
      type: gate,
      mode: predicate,
      choices: [a, b],
      on_exhausted: a,
      rules: [{ always: true, choice: b }],
    }
  - { id: end, type: output, join: any }
edges:
  - { from: start, to: g }
  - { from: g, to: end, when: a }
  - { from: g, to: end, when: b }
