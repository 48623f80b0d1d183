test: 1

defaults:
  input: Announce that the office closes on Friday for repairs.
  mock: draft-critique.mock.json

cases:
  - name: the second draft answers the critique, and ships
    expect:
      visits: { writer: 2, lesson: 1 }
      prompts:
        writer: { $contains: It names no day }
      state:
        notes: ["It names no day, and does not tell people what to do.", It is ready.]
      output: { $contains: closed this Friday }

  - name: earlier lessons reach the writer, and the new one is kept
    memory:
      lessons: [Avoid jargon.]
    mock: { good_enough: ship, lesson: Name the day. }
    expect:
      prompts:
        writer: { $contains: Avoid jargon. }
      memory:
        lessons: [Avoid jargon., Name the day.]

  - name: the fourth draft ships whatever the critic says
    mock:
      writer: [One., Two., Three., Four., Five.]
      good_enough: revise
    expect:
      output: Four.
