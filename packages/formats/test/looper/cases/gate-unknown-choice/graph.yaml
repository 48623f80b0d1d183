name: gate-unknown-choice
nodes:
  - { id: start, type: input, writes_state: kept }
  - { id: side, prompt: side job, writes_state: lost }
  - { id: coin, type: gate, choices: [heads, tails], on_exhausted: heads, prompt: flip }
  - { id: end, type: output, join: any }
edges:
  - { from: start, to: side }
  - { from: side, to: end }
  - { from: start, to: coin }
  - { from: coin, to: end, when: heads }
  - { from: coin, to: end, when: tails }
