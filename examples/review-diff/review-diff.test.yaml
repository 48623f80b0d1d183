test: 1

defaults:
  mock: review-diff.mock.json

cases:
  - name: a blocker is patched, and the change is committed
    answers: { approve: commit }
    expect:
      output: { outcome: committed }
      visits: { fix: 1, test: 2 }
      prompts:
        fix: { $contains: [An empty list throws., threw a TypeError] }

  - name: nothing is committed until a person answers
    expect:
      waiting: [approve]
      visits: { commit: 0 }

  - name: a sound change gets no patch
    mock:
      logic: { findings: [] }
      test: { code: 0, stdout: "", stderr: "" }
    answers: { approve: keep }
    expect:
      output: { outcome: staged }
      visits: { fix: 0, commit: 0 }

  - name: a blocker stands while git refuses its patch, though the tests pass
    mock:
      test: { code: 0, stdout: "", stderr: "" }
      apply:
        - { code: 128, stdout: "", stderr: corrupt patch }
        - { code: 0, stdout: "", stderr: "" }
    answers: { approve: undo }
    expect:
      output: { outcome: undone }
      visits: { fix: 2, commit: 0 }
      prompts:
        fix: { $contains: corrupt patch }

  - name: it gives up after three patches
    mock:
      test: { code: 1, stdout: "", stderr: "" }
    expect:
      error: git diff --cached 5d41c0e
      visits: { fix: 3, test: 4, approve: 0 }

  - name: with nothing staged, no model is called
    mock:
      diff: { code: 0, stdout: "", stderr: "" }
    expect:
      output: { outcome: nothing-staged }
      model_calls: 0

  - name: a long diff is refused
    vars: { max_diff_chars: 100 }
    expect:
      error: too long
      model_calls: 0
