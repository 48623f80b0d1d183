name: input-headings
nodes:
  - { id: raw, type: input }
  - { id: framed_order, type: input, prompt: "order<{{ task }}>" }
  - { id: n2, prompt: "second cook: {{ input }}" }
  - { id: n10, title: Tenth cook, prompt: "tenth cook: {{ input }}" }
  - { id: Zed, prompt: "{{ inputs.framed_order }}" }
  - { id: silent_cook, prompt: "say nothing" }
  - { id: plate, type: output }
edges:
  - { from: raw, to: n2 }
  - { from: n2, to: plate }
  - { from: raw, to: n10 }
  - { from: n10, to: plate }
  - { from: framed_order, to: n10 }
  - { from: framed_order, to: Zed }
  - { from: Zed, to: plate }
  - { from: raw, to: silent_cook }
  - { from: silent_cook, to: plate }
  - { from: framed_order, to: plate }
