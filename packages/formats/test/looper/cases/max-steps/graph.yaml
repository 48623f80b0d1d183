name: max-steps
limits: { max_steps: 10 }
nodes:
  - { id: start, type: input }
  - { id: left, type: transform, join: any }
  - { id: right, type: transform, join: any }
  - {
      id: spin,
      type: gate,
      choices: [again, out],
      max_visits: 1,
      on_exhausted: again,
      prompt: "spin {{ iteration }}",
    }
  - { id: tick, type: transform }
  - { id: end, type: output }
edges:
  - { from: start, to: left }
  - { from: left, to: spin }
  - { from: start, to: right }
  - { from: right, to: spin }
  - { from: spin, to: tick, when: again }
  - { from: tick, to: left }
  - { from: tick, to: right }
  - { from: spin, to: end, when: out }
