name: join-any-same-tick
nodes:
  - { id: start, type: input }
  - { id: west, prompt: "west of {{ task }}" }
  - { id: east, prompt: "east of {{ task }}" }
  - { id: hub, join: any, prompt: "{{ input }}" }
  - { id: end, type: output, prompt: "{{ inputs.hub }}" }
edges:
  - { from: start, to: west }
  - { from: west, to: hub }
  - { from: start, to: east }
  - { from: east, to: hub }
  - { from: hub, to: end }
