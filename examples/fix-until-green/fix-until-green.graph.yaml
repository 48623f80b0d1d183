# The test runs code that a model wrote, with your own rights. For real work, run it in a container.
graph: 1
name: fix-until-green
description: Writes a function and runs its tests, again and again until they pass.

input: {}

defaults:
  model: anthropic/claude-opus-5
  max_input_chars: 40000 # gives `graph validate` a size to bound the cost by

nodes:
  coder:
    type: agent
    mode: resident
    prompt: |
      Write a JavaScript module that exports `slugify(title)`, which makes a title fit for a URL.
      It may import nothing.

      What the tests said about your previous version, if any: {{ results.test.stdout }}
    output: { source: string }
    next: test

  test:
    type: command
    command: [node, check-slugify.mjs]
    cwd: . # This file's folder.
    stdin: "{{ results.coder.source }}"
    ok_codes: [0, 1] # Failing tests are a result here, not a failure of the node.
    timeout: 30s
    next: green

  green:
    type: gate
    rules:
      - { if: results.test.code == 0, choice: pass }
      - { if: visit < 4, choice: fix }
    default: give_up
    max_visits: 4
    on_exhausted: give_up
    next: { pass: done, fix: coder, give_up: still_red }

  done:
    type: output
    value: "{{ results.coder.source }}"

  still_red:
    type: output
    fail: "The tests still fail: {{ results.test.stdout }}"
