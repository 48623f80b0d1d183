graph: 1
name: build-pipeline
description: A small app that writes release notes. Its turbo build compiles this graph to typed code.
x-try: [-i, "feat: export reports"]
input:
  commits: { type: string, description: One subject a line. }
defaults:
  model: anthropic/claude-opus-5
nodes:
  classify:
    type: code
    description: Picks the version bump, from the subjects of the commits.
    # It began as a stub. Naming it here lets `graph run` and `graph test` use it too.
    run: ./generated/build-pipeline/nodes/classify.ts#classify
    with:
      commits: "{{ input.commits }}"
    output:
      changes: [string]
    next: { minor: writer, patch: writer, none: nothing }
  writer:
    type: agent
    prompt: "Write two lines of release notes for these changes: {{ results.classify.changes }}"
    next: release
  release:
    type: output
    value: { bump: "{{ results.classify.choice }}", notes: "{{ results.writer }}" }
  nothing:
    type: output
    value: { bump: none, notes: "" }
