name: invalid-edge-target
nodes:
  - { id: start, type: input }
  - { id: end, type: output, join: any }
edges:
  - { from: start, to: end }
  - { from: start, to: ghost }
