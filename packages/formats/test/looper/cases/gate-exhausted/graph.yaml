name: gate-exhausted
nodes:
  - { id: start, type: input }
  - { id: sand, type: transform, op: template, join: any, prompt: "coat {{ iteration }}" }
  - { id: smooth, type: gate, choices: [rough, done], on_exhausted: done, prompt: "feel {{ input }}" }
  - {
      id: end,
      type: output,
      prompt: "{{ results.sand }} | {{ input }} | {{ data.smooth.choice }} | {{ data.smooth.reason }}",
    }
edges:
  - { from: start, to: sand }
  - { from: sand, to: smooth }
  - { from: smooth, to: sand, when: rough }
  - { from: smooth, to: end, when: done }
