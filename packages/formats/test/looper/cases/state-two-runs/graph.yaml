name: state-two-runs
nodes:
  - { id: start, type: input, writes_state: asked }
  - {
      id: recall,
      type: transform,
      op: template,
      prompt: "runs=[{{ state._runs }}] ok=[{{ state._last_ok }}] soil=[{{ state.bed.soil }}] log=[{{ state.log }}] sign=[{{ state.sign }}]",
    }
  - {
      id: survey,
      prompt: "{{ inputs.recall }}",
      writes_state: bed,
      output_schema: { type: object, properties: { soil: { type: string } } },
    }
  - {
      id: sow,
      type: transform,
      op: template,
      prompt: "sow-{{ state._runs }}",
      writes_state: log,
      state_append: true,
      state_limit: 3,
    }
  - {
      id: reap,
      type: transform,
      op: template,
      prompt: "reap-{{ state._runs }}",
      writes_state: log,
      state_append: true,
      state_limit: 3,
    }
  - { id: sign, type: transform, op: template, prompt: "closed", writes_state: sign }
  - {
      id: end,
      type: output,
      writes_state: last,
      prompt: "before: {{ results.recall }}\nnow: {{ state.asked }} {{ state.log }}",
    }
edges:
  - { from: start, to: recall }
  - { from: recall, to: survey }
  - { from: survey, to: sow }
  - { from: sow, to: reap }
  - { from: reap, to: sign }
  - { from: sign, to: end }
