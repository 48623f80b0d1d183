name: join-all-uneven
nodes:
  - { id: start, type: input }
  - { id: bike, prompt: "by bike: {{ task }}" }
  - { id: bus, prompt: "by bus: {{ task }}" }
  - { id: ferry, prompt: "after {{ inputs.bus }}" }
  - { id: walk, prompt: "after {{ inputs.ferry }}" }
  - {
      id: meet,
      type: transform,
      op: template,
      prompt: "#{{ iteration }} bike={{ inputs.bike }} walk={{ inputs.walk }} bus=[{{ inputs.bus }}] earlier-bus={{ results.bus }}",
    }
  - { id: end, type: output }
edges:
  - { from: start, to: bike }
  - { from: bike, to: meet }
  - { from: start, to: bus }
  - { from: bus, to: ferry }
  - { from: ferry, to: walk }
  - { from: walk, to: meet }
  - { from: meet, to: end }
