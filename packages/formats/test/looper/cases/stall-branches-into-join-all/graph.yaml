name: stall-branches-into-join-all
nodes:
  - { id: start, type: input }
  - { id: fork, type: gate, choices: [sea, air, rail], on_exhausted: sea, prompt: "ship {{ task }}" }
  - { id: boat, prompt: sail }
  - { id: plane, prompt: fly }
  - { id: train, prompt: roll }
  - { id: end, type: output }
edges:
  - { from: start, to: fork }
  - { from: fork, to: boat, when: sea }
  - { from: fork, to: plane, when: air }
  - { from: fork, to: train, when: rail }
  - { from: train, to: end }
  - { from: plane, to: end }
  - { from: boat, to: end }
