test: 1

defaults:
  input: Can I keep holiday that I have not used?
  mock: ask-documents.mock.json

cases:
  - name: the answer is written from the passages that were found
    expect:
      path: find -> enough -> answer -> answered
      prompts:
        answer: { $contains: Up to five unused days carry over }
      output: { answer: { $contains: five days }, sources: [handbook/leave.md] }

  - name: after a miss it searches in other words
    mock:
      enough: [retry, answer]
      reword: [unused days carry over]
    expect:
      visits: { find: 2, reword: 1, answered: 1 }

  - name: it says so when three searches find nothing
    mock:
      find: [{ passages: [] }]
      enough: [retry]
    expect:
      visits: { find: 3, answer: 0 }
      output: { answer: The documents do not say., sources: [] }
