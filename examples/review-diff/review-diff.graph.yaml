# Copy it, put your own command in the node `test`, and run it at the top of a git repository with all changes staged.
# The tests run code that a model has patched, with your own rights. For a change that you do not trust, use a container.
graph: 1
name: review-diff
description: Reviews a staged git change in three ways at once, patches it until its tests pass, and asks before it commits.

input: {}
output: { outcome: committed|staged|undone|nothing-staged }

vars: { max_diff_chars: 40000 }
limits: { max_cost: 4 } # USD. `graph validate` shows that the worst case fits.

defaults:
  model: anthropic/claude-haiku-4-5
  max_tokens: 4000
  max_input_chars: 60000

x-reviewer: &reviewer
  type: agent
  prompt: |
    Report only faults that this diff brings in. An empty list is a good answer.

    {{ results.diff.stdout }}
  output:
    findings: [{ file: string, severity: blocker|minor, problem: string }]
  next: findings

nodes:
  diff:
    type: command
    command: &show-staged [git, diff, --cached, --function-context, --no-color, --no-ext-diff]
    next: size

  size:
    type: gate
    rules:
      - { if: results.diff.stdout == "", choice: empty }
      - { if: size(results.diff.stdout) > vars.max_diff_chars, choice: huge }
    default: review
    next: { review: [snapshot, logic, security, coverage], empty: nothing, huge: too_big }

  # Names the change as it came, so that the patches can be shown apart from it, and undone.
  snapshot: { type: command, command: [git, write-tree], next: findings }

  logic: { <<: *reviewer, system: "You review code for wrong results, missed cases and races." }
  security:
    { <<: *reviewer, system: "You review code for injection, leaked secrets and missing checks of access." }
  coverage: { <<: *reviewer, system: "You review code for changed behaviour that no test would notice." }

  findings:
    type: transform
    value: "{{ results.logic.findings + results.security.findings + results.coverage.findings }}"
    next: test

  test:
    type: command
    command: [npm, test]
    ok_codes: [0, 1] # Failing tests are a result here, not a failure of the node.
    timeout: 10m
    next: verdict

  verdict:
    type: gate
    rules:
      - { if: results.test.code != 0, choice: fix }
      # A blocker stands until a patch has gone in. Whether that mends it is for the person to judge.
      - { if: 'results.findings.exists(f, f.severity == "blocker") && results.apply.code != 0', choice: fix }
    default: ready
    next: { fix: tries, ready: patches }

  tries:
    type: gate
    default: again
    max_visits: 3
    on_exhausted: give_up
    next: { again: current, give_up: unmended }

  current: { type: command, command: *show-staged, next: fix }

  fix:
    type: agent
    system: You write a unified diff for `git apply`, against the files as they are after the change that you are shown.
    prompt: |
      Mend the blockers and the failing tests, and change nothing else.

      The change:
      {{ results.current.stdout }}

      Findings: {{ results.findings }}
      Tests: {{ results.test.stdout }} {{ results.test.stderr }}
      What git said of your last patch, if anything: {{ results.apply.stderr }}
    output: { patch: string }
    next: apply

  apply:
    type: command
    command: [git, apply, --index, --recount]
    stdin: "{{ results.fix.patch }}"
    ok_codes: [0, 1, 128] # A patch that git refuses changes nothing, and uses up a try.
    next: test

  patches:
    type: command
    command: [git, diff-index, --cached, --patch, --binary, "{{ results.snapshot.stdout }}"]
    next: message

  message:
    type: agent
    max_tokens: 300
    max_input_chars: 10000
    prompt: |
      Write the commit message for this change, and nothing else: a short subject, then why.

      {{ results.diff.stdout }}
    next: approve

  approve:
    type: human
    prompt: |
      The tests pass. Commit the change, keep it staged, or undo the patches?

      Findings:
      {{ results.findings.map(f, f.severity + " in " + f.file + ": " + f.problem).join("\n") }}

      Patches:
      {{ results.patches.stdout }}

      Message:
      {{ results.message }}
    next: { commit: commit, keep: staged, undo: undo }

  commit:
    { type: command, command: [git, commit, --file, "-"], stdin: "{{ results.message }}", next: committed }

  undo:
    type: command
    command: [git, apply, --index, --reverse, --allow-empty]
    stdin: "{{ results.patches.stdout }}\n" # A command's result has lost its last newline, which git needs.
    next: undone

  committed: { type: output, value: { outcome: committed } }
  staged: { type: output, value: { outcome: staged } }
  undone: { type: output, value: { outcome: undone } }
  nothing: { type: output, value: { outcome: nothing-staged } }
  too_big: { type: output, fail: The diff is too long to review whole. Stage a part of it. }
  unmended:
    type: output
    fail: "Three patches did not mend it. To see those that went in: git diff --cached {{ results.snapshot.stdout }}"
