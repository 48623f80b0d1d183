name: invalid-unknown-key
nodes:
  - { id: start, type: input }
  - { id: a, prompt: hi, temperature: 0.2 }
  - { id: end, type: output, join: any }
edges:
  - { from: start, to: a }
  - { from: a, to: end }
