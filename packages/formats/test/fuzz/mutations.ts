import fc from "fast-check";
import { parse } from "yaml";

/** `RANDOM_GRAPHS=20000` tries more. */
export const runs = (usual: number) => ({
  seed: Number(process.env.RANDOM_SEED ?? 1),
  numRuns: Number(process.env.RANDOM_GRAPHS ?? usual),
  endOnFailure: true,
});

/** What a slip of ours looks like in a message. */
export const INTERNAL =
  /\bundefined\b|\[object |\[native code|Cannot (read|set|convert|assign|destructure|use)|is not (a function|iterable)|call stack|Invalid (array|string) length/;

/** Each name that objects inherit, with a plain one that sorts beside it. */
const TWINS = [
  ["__proto__", "__protp__"],
  ["constructor", "constructos"],
  ["toString", "toStrinh"],
  ["valueOf", "valueOg"],
];

const wordsOf = (text: string) => [...new Set(text.match(/[A-Za-z_]\w*/g))];
const pick = (list, at: number) => list[at % list.length];
const place = fc.noBias(fc.nat());

const PIECES = [
  ..."{}[]:,-?!&*|>#'\"\n\t\0 \\/.()",
  ...["", "{{", "}}", "<<: ", "---\n", "\r\n", "\ud800", "😀", "&a ", "*a", "!!binary ", "!!set ", "? "],
  ...["1e999", ".nan", "0x", "2024-02-30", "1:30", "~", "__proto__"],
];

export function damagedText(texts: string[]) {
  const edit = fc.tuple(place, fc.nat(12), fc.constantFrom(...PIECES));
  return fc.tuple(place, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([which, edits]) =>
    edits.reduce(
      (text, [where, cut, piece]) => {
        const at = where % (text.length + 1);
        return text.slice(0, at) + piece + text.slice(at + cut);
      },
      pick(texts, which),
    ),
  );
}

const ODD = JSON.parse(`[
  null, true, false, 0, 1, 2, -1, 0.5, 1e21, 9007199254740991, "", " ", "1", "a/b", "a|b", "a:b", "a.b", "..", "é 😀", "a\\nb", "a\\u0000",
  "START", "END", "__end__", "{{ x", "{{ results }}", "{x}", "\${X}", "(", "__proto__", "constructor", "toString",
  [], [[]], [null], ["a", 1], [{}], {}, { "toString": 1 }, { "__proto__": { "a": 1 } }, { "type": [] }, { "$ref": "#" }
]`);

function slotsOf(value): [holder: object, key: string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [[value, key], ...slotsOf(child)]);
}

const put = (holder, key, value) =>
  Object.defineProperty(holder, key, {
    value: JSON.parse(JSON.stringify(value)),
    enumerable: true,
    writable: true,
    configurable: true,
  });

function remove(holder, key) {
  if (Array.isArray(holder)) holder.splice(Number(key), 1);
  else delete holder[key];
}

/** Values that are odd, gone, or taken from elsewhere in the files. The last kind often leaves a file valid. */
export function damagedValues(texts: string[]) {
  const values = texts.map((text) => JSON.stringify(parse(text, { uniqueKeys: false })));
  const everywhere = slotsOf(values.map((value) => JSON.parse(value)));
  const edit = fc.tuple(fc.noBias(fc.nat(5)), place, place);
  return fc.tuple(place, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([which, edits]) => {
    const root = JSON.parse(pick(values, which));
    for (const [kind, at, other] of edits) {
      const slots = slotsOf(root);
      if (slots.length === 0) break;
      const [holder, key] = pick(slots, at);
      const [from, name] = pick(everywhere, other);
      const [like] = pick(
        slots.filter((slot) => slot[1] === key),
        other,
      );
      if (kind === 0) put(holder, key, pick(ODD, other));
      else if (kind === 1) remove(holder, key);
      else if (kind === 2) put(holder, Array.isArray(holder) ? key : name, from[name]);
      else if (kind === 3) put(holder, Array.isArray(holder) ? holder.length : `${key}2`, holder[key]);
      else put(holder, key, like[key]);
    }
    return JSON.stringify(root, null, 1);
  });
}

/** A file with one word replaced throughout. `rename` takes the new word. */
export function renamings(texts: string[]) {
  const unused = (text: string) => TWINS.filter(([odd]) => !text.includes(odd));
  return fc.tuple(place, place, place).map(([which, at, twins]) => {
    const text = pick(texts, which);
    const word = new RegExp(`(?<![\\w\\\\])${pick(wordsOf(text), at)}\\b`, "g");
    const [odd, plain] = pick(unused(text), twins);
    return { odd, plain, withOdd: text.replace(word, odd), withPlain: text.replace(word, plain) };
  });
}
