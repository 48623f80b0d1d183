#!/usr/bin/env node
// No model: it has the note's words counted, and takes the first sentence as the summary.
import { json } from "node:stream/consumers";

const { messages = [] } = await json(process.stdin);
const textOf = (message) => message?.content[0]?.text.trim() ?? "";
const note = textOf(messages.findLast(({ role }) => role === "user"));
const last = messages.at(-1);

if (last?.role === "tool")
  console.log(`J:${JSON.stringify(`${note.split(/(?<=[.!?])\s/)[0]} (${textOf(last)} words)`)}`);
else
  console.log(
    `C:${JSON.stringify({ id: "1", name: "count_words", arguments: JSON.stringify({ text: note }) })}`,
  );
console.log("D");
