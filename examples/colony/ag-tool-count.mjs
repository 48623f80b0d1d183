#!/usr/bin/env node
import { json } from "node:stream/consumers";

const [flag] = process.argv.slice(2);
if (flag === "--describe") {
  const parameters = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
  console.log(
    JSON.stringify({ name: "count_words", description: "Counts the words of a text.", parameters }),
  );
} else if (flag === "--help") {
  console.log("Use count_words whenever you need a length. Do not guess one.");
} else {
  const { text } = await json(process.stdin);
  console.log(String(text.match(/\S+/g)?.length ?? 0));
}
