name: invalid-duplicate-id
nodes:
  - { id: start, type: input }
  - { id: a, prompt: one }
  - { id: a, prompt: two }
  - { id: end, type: output, join: any }
edges:
  - { from: start, to: a }
  - { from: a, to: end }
