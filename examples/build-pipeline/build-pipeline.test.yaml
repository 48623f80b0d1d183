test: 1

defaults:
  mock:
    writer: Notes.

cases:
  - name: a feature is a minor release
    input: "feat: export reports\nfix: empty files"
    expect:
      output: { bump: minor, notes: Notes. }

  - name: a fix alone is a patch
    input: "fix: empty files"
    expect:
      output: { bump: patch, notes: Notes. }

  - name: chores release nothing, and call no model
    input: "chore: tidy"
    expect:
      output: { bump: none, notes: "" }
      visits: { writer: 0 }
