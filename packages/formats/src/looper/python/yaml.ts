import { isList } from "@graph/spec/json";
import * as yaml from "yaml";
import { dump, entriesOf, float, integer, mapping, type PythonValue } from "./values.ts";

// YAML 1.1 as PyYAML reads it. The library's own 1.1 schema differs: there, `y` is true and `1e3` a number.

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*)$/;
const FLOAT =
  /^(([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge|timestamp)$/;

export type Path = readonly (string | number)[];
type Report = (path: Path, problem: "repeated" | "tag") => void;

/** The text must be YAML whose aliases resolve, as it is once a format has been detected. */
export function parseYaml(text: string, report: Report): PythonValue {
  const anchors = new Map<string | undefined, PythonValue>();

  function read(node: unknown, path: Path): PythonValue {
    if (yaml.isAlias(node)) return anchors.get(node.source) ?? null;
    if (!yaml.isNode(node)) return null;
    if (node.tag !== undefined && !STANDARD_TAG.test(node.tag)) report(path, "tag");
    let value: PythonValue;
    if (yaml.isMap(node)) value = readMapping(node, path);
    else if (yaml.isSeq(node)) value = node.items.map((item, index) => read(item, [...path, index]));
    else value = scalar(node as yaml.Scalar);
    anchors.set(node.anchor, value);
    return value;
  }

  function readMapping({ items }: yaml.YAMLMap, path: Path): PythonValue {
    const merged: (readonly [string, PythonValue])[] = [];
    const written = new Map<string, PythonValue>();
    for (const pair of items) {
      const key = read(pair.key, path);
      const name = typeof key === "string" ? key : dump(key);
      const value = read(pair.value, [...path, name]);
      if (name === "<<" && yaml.isScalar(pair.key) && pair.key.type === "PLAIN") {
        for (const base of isList(value) ? value.toReversed() : [value])
          for (const entry of entriesOf(base) ?? []) merged.push(entry);
        continue;
      }
      if (written.has(name)) report([...path, name], "repeated");
      written.set(name, value);
    }
    return mapping([...merged, ...written]);
  }

  return read(yaml.parseDocument(text, { schema: "failsafe", uniqueKeys: false }).contents, []);
}

/** A date stays text. */
function scalar({ source = "", type, tag }: yaml.Scalar): PythonValue {
  if (tag ? tag.endsWith(":str") : type !== "PLAIN") return source;
  if (NULL.test(source)) return null;
  if (TRUE.test(source) || FALSE.test(source)) return TRUE.test(source);
  const isNegative = source.startsWith("-");
  const digits = source.replace(/^[-+]|_/g, "");
  const places = digits.split(":");
  if (FLOAT.test(source) || tag?.endsWith(":float")) {
    const size = /inf/i.test(digits) ? Infinity : places.reduce((sum, place) => sum * 60 + Number(place), 0);
    return float(isNegative ? -size : size);
  }
  if (!INTEGER.test(source) || /^0[bx]$/.test(digits)) return source;
  const size = /^0\d/.test(digits)
    ? BigInt(`0o${digits}`)
    : places.reduce((sum, place) => sum * 60n + BigInt(place), 0n);
  return integer(isNegative ? -size : size);
}
