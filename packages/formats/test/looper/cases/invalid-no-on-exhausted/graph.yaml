name: invalid-no-on-exhausted
nodes:
  - { id: start, type: input }
  - { id: g, type: gate, choices: [a, b], prompt: pick }
  - { id: end, type: output, join: any }
edges:
  - { from: start, to: g }
  - { from: g, to: end, when: a }
  - { from: g, to: end, when: b }
