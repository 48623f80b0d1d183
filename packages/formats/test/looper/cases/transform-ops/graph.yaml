name: transform-ops
nodes:
  - { id: start, type: input }
  - { id: pear, prompt: p }
  - { id: apple, prompt: a }
  - { id: mango, prompt: m, output_schema: { type: object, properties: { ripe: { type: boolean } } } }
  - { id: blank, prompt: b }
  - { id: plain, type: transform }
  - { id: piped, type: transform, op: concat, separator: " | " }
  - { id: head, type: transform, op: first }
  - { id: tail, type: transform, op: last }
  - { id: head_blank, type: transform, op: first }
  - { id: packed, type: transform, op: json }
  - { id: filled, type: transform, op: template, prompt: "{{ inputs.pear }}+{{ data.mango.ripe }}" }
  - id: end
    type: output
    prompt: |-
      plain=<{{ inputs.plain }}>
      piped=<{{ inputs.piped }}>
      head=<{{ inputs.head }}> tail=<{{ inputs.tail }}> head_blank=<{{ inputs.head_blank }}>
      filled=<{{ inputs.filled }}>
      {{ inputs.packed }}
edges:
  - { from: start, to: pear }
  - { from: start, to: apple }
  - { from: start, to: mango }
  - { from: start, to: blank }
  - { from: pear, to: plain }
  - { from: apple, to: plain }
  - { from: pear, to: piped }
  - { from: blank, to: piped }
  - { from: mango, to: piped }
  - { from: apple, to: piped }
  - { from: pear, to: head }
  - { from: apple, to: head }
  - { from: pear, to: tail }
  - { from: apple, to: tail }
  - { from: pear, to: head_blank }
  - { from: blank, to: head_blank }
  - { from: pear, to: packed }
  - { from: mango, to: packed }
  - { from: apple, to: packed }
  - { from: pear, to: filled }
  - { from: mango, to: filled }
  - { from: plain, to: end }
  - { from: piped, to: end }
  - { from: head, to: end }
  - { from: tail, to: end }
  - { from: head_blank, to: end }
  - { from: packed, to: end }
  - { from: filled, to: end }
