test: 1

defaults:
  mock: summarize-documents.mock.json

cases:
  - name: each sample is summarised, and the digest gets them in order
    expect:
      visits: { summaries/each: 3 }
      prompts:
        summaries/0: { $contains: incident.md }
        digest: { $matches: expired certificate.*CSV export.*offline mode }

  - name: a summary that fails once is tried again
    mock:
      summaries/1: [{ $error: The line dropped. }, { summary: A release., actions: [] }]
    expect:
      results:
        summaries/1: { summary: A release., actions: [] }
