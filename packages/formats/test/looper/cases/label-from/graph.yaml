name: label-from
nodes:
  - { id: start, type: input }
  - id: sorter
    prompt: "sort {{ task }}"
    label_from: data.parcel.size
    output_schema:
      { type: object, properties: { parcel: { type: object, properties: { size: { type: string } } } } }
  - { id: small, type: transform, op: template, prompt: letterbox }
  - { id: large, type: transform, op: template, prompt: depot }
  - {
      id: floors,
      prompt: "how high from {{ input }}",
      label_from: data.n,
      join: any,
      output_schema: { type: object, properties: { n: { type: integer } } },
    }
  - { id: stairs, prompt: which way, label_from: text }
  - { id: lift, type: transform, op: template, prompt: lift }
  - { id: door, type: transform, op: template, prompt: "{{ vars.door }}", label_from: text }
  - { id: audit, type: transform, op: template, prompt: "logged {{ data.sorter.parcel.size }}" }
  - { id: front, type: transform, op: template, prompt: front door, join: any }
  - { id: back, type: transform, op: template, prompt: back door }
  - { id: arrived, type: transform, join: any }
  - {
      id: end,
      type: output,
      prompt: "[{{ results.small }}][{{ results.large }}][{{ results.lift }}][{{ results.stairs }}] {{ inputs.arrived }}, {{ inputs.audit }}",
    }
edges:
  - { from: start, to: sorter }
  - { from: sorter, to: small, when: small }
  - { from: sorter, to: large, when: large }
  - { from: sorter, to: audit }
  - { from: audit, to: end }
  - { from: small, to: floors }
  - { from: large, to: floors }
  - { from: floors, to: stairs, when: 2 }
  - { from: floors, to: lift, when: 9 }
  - { from: lift, to: front }
  - { from: stairs, to: door, when: left }
  - { from: stairs, to: front, when: Left }
  - { from: door, to: front, when: front }
  - { from: door, to: back, when: back }
  - { from: front, to: arrived }
  - { from: back, to: arrived }
  - { from: arrived, to: end }
