name: lint-warnings
vars: { spare: 1, used: 2 }
nodes:
  - { id: start, type: input }
  - { id: ignored, prompt: "{{ vars.used }}" }
  - {
      id: keeper,
      prompt: "{{ inputs.start }} {{ inputs.phantom }} {{ results.phantom }}",
      writes_state: diary,
    }
  - { id: end, type: output, prompt: "[{{ inputs.keeper }}][{{ data.start.x }}]" }
edges:
  - { from: start, to: ignored }
  - { from: ignored, to: keeper }
  - { from: keeper, to: end }
