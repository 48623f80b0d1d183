#!/bin/sh
case "$1" in
  --describe) echo '{ "name": "count_words", "description": "Counts the words of a text.", "parameters": { "type": "object", "properties": { "text": { "type": "string" } }, "required": ["text"] } }' ;;
  --help) echo "Use count_words whenever you need a length. Do not guess one." ;;
  *) node -p 'JSON.parse(require("fs").readFileSync(0, "utf8")).text.match(/\S+/g)?.length ?? 0' ;;
esac
