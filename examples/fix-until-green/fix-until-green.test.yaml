test: 1

cases:
  - name: what the real tests say leads to a fix
    mock: fix-until-green.mock.json
    live: [test]
    expect:
      path: coder → test → green → coder → test → green → done
      prompts:
        coder: { $contains: should give "creme-brulee" }
      output: { $contains: normalize }

  - name: it gives up after four versions
    mock:
      test: { code: 1, stdout: Two cases fail., stderr: "" }
    expect:
      error: "The tests still fail: Two cases fail."
      visits: { coder: 4 }
