import fc from "fast-check";

// biome-ignore lint/suspicious/noExplicitAny: it is made to have the wrong shape
export type Loose = any;

/** What JavaScript says when code meets a value that it did not expect. */
export const SLIP =
  /Cannot (read|convert|destructure|set|use|assign)\b.*(propert|primitive|object|operator)|is not (a function|iterable|defined)|\[object |native code|Invalid (array|string) length|call stack|URI malformed|no initial value|\bNaN\b/;

const ODD: Loose[] = JSON.parse(`[
  null, true, false, 0, -1, 0.5, 3, 1e21, "", " ", "\\ud800", "%", "a/b", "a.b", "a|b", "0", "1h", "__proto__", "constructor",
  "toString", "each", "{{ previous }}", "{{ results }}", "{{ [] }}", "{{ {'toString': 1} }}", "{{ 1 / 0 }}", "{{",
  [], [[]], [null], [1, "a"], {}, {"toString": 1}, {"__proto__": {"type": "any"}}, {"constructor": "string"},
  {"choice": {"toString": 1}}, [{"toString": 1}], {"\\ud800": 1}, {"%": 1}
]`);

const put = (holder: object, key: string, value: Loose) =>
  Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });

function slotsOf(value: Loose): [holder: Loose, key: string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key] as [Loose, string], ...slotsOf(value[key])]);
}

/** One of the documents, with values replaced, removed, renamed, wrapped, or grafted from the others and from `parts`. */
export function mutated(documents: Loose[], parts: Loose[] = []): fc.Arbitrary<{ at: number; value: Loose }> {
  const donors = slotsOf([...documents, ...parts]).filter(([holder]) => !Array.isArray(holder));
  const number = fc.noBias(fc.nat());
  const edits = fc.array(fc.tuple(number, number, number, number), { minLength: 1, maxLength: 3 });
  return fc.tuple(number, edits).map(([which, list]) => {
    const at = which % documents.length;
    const value = structuredClone(documents[at]);
    for (const [kind, slot, first, second] of list) {
      const slots = slotsOf(value);
      if (slots.length === 0) break;
      const [holder, key] = slots[slot % slots.length];
      const odd = structuredClone(ODD[first % ODD.length]);
      const [donor, name] = donors[first % donors.length];
      const namesakes = donors.filter(([, other]) => other === key);
      const old = holder[key];
      const remove = () => (Array.isArray(holder) ? holder.splice(Number(key), 1) : delete holder[key]);
      const target = Array.isArray(holder) ? key : name;
      [
        () => put(holder, key, odd),
        () => put(holder, key, second % 2 ? [old] : { [name]: old }),
        remove,
        () => typeof odd === "string" && !Array.isArray(holder) && remove() && put(holder, odd, old),
        () => put(holder, target, structuredClone(donor[name])),
        () => put(holder, target, structuredClone(ODD[second % ODD.length])),
        () => put(holder, key, structuredClone(namesakes[second % namesakes.length]?.[0][key] ?? odd)),
      ][kind % 7]();
    }
    return { at, value };
  });
}
