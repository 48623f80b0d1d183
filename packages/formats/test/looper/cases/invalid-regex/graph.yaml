name: invalid-regex
nodes:
  - { id: start, type: input }
  - {
      id: g,
      type: gate,
      mode: predicate,
      choices: [a, b],
      on_exhausted: a,
      default: a,
      rules: [{ matches: "(?<x>a+)", choice: b }],
    }
  - { id: end, type: output, join: any }
edges:
  - { from: start, to: g }
  - { from: g, to: end, when: a }
  - { from: g, to: end, when: b }
