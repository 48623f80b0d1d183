name: first-output-ends-run
nodes:
  - { id: start, type: input }
  - { id: hare, prompt: run }
  - { id: z_tape, type: output, prompt: "z_tape saw {{ input }}; t1={{ results.t1 }} t2=[{{ results.t2 }}]" }
  - { id: a_tape, type: output, prompt: "a_tape saw {{ input }}" }
  - { id: t1, prompt: plod }
  - { id: t2, prompt: plod on, writes_state: tortoise }
  - { id: t3, prompt: plod further }
  - { id: late_tape, type: output }
edges:
  - { from: start, to: hare }
  - { from: hare, to: a_tape }
  - { from: hare, to: z_tape }
  - { from: start, to: t1 }
  - { from: t1, to: t2 }
  - { from: t2, to: t3 }
  - { from: t3, to: late_tape }
