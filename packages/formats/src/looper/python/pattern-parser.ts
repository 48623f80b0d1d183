import { type CharacterTest, category, type Range, within } from "./characters.ts";
import { invalidPattern, type Part, type Text, widthOf } from "./pattern-tree.ts";

const LINE_FEED = 10;
const DEEPEST = 200;
const CONTROLS: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const QUANTIFIERS: Record<string, Range> = { "*": [0, Infinity], "+": [1, Infinity], "?": [0, 1] };
const NAME = /^[\p{XID_Start}_]\p{XID_Continue}*$/u;

const place = (test: (text: Text, at: number) => boolean): Part => ({ kind: "place", test });

/** Reads the syntax of Python 3.11's `re`. `flags` are its inline letters. */
export class PatternParser {
  /** Whether a group's text is read again, so that a match depends on more than its position. */
  readsGroups = false;
  readonly #source: string;
  #at = 0;
  #flags: string;
  #depth = 0;
  /** From 1. A group that is still open is undefined. */
  readonly #groups: (Part | undefined)[] = [undefined];
  readonly #names = new Map<string, number>();
  #highestCondition = 0;

  constructor(source: string, flags: string) {
    this.#source = source;
    this.#flags = flags;
  }

  parse(): Part {
    for (;;) {
      this.#skipRemarks();
      const added = this.#take(/\(\?([aimsux]+)\)/y)?.[1];
      if (added === undefined) break;
      this.#flags += added;
    }
    const parts = this.#alternatives();
    if (this.#at < this.#source.length) throw invalidPattern("a ) has no (");
    if (this.#highestCondition >= this.#groups.length)
      throw invalidPattern(`there is no group ${this.#highestCondition}`);
    return { kind: "either", parts };
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#source);
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #skipRemarks(): void {
    const remark = this.#flags.includes("x") ? /[ \t-\r]+|#[^\n]*|\(\?#[^)]*\)/y : /\(\?#[^)]*\)/y;
    while (this.#take(remark));
  }

  #alternatives(): Part[] {
    const all: Part[] = [];
    do {
      const parts: Part[] = [];
      for (this.#skipRemarks(); !this.#take(/(?=[|)]|$)/y); this.#skipRemarks()) parts.push(this.#repeated());
      all.push({ kind: "sequence", parts });
    } while (this.#take(/\|/y));
    return all;
  }

  #quantifier(): Range | undefined {
    const [sign, least, comma, most] = this.#take(/[*+?]|\{(?!\})(\d*)(,?)(\d*)\}/y) ?? [];
    if (sign === undefined) return undefined;
    return QUANTIFIERS[sign] ?? [Number(least), Number(comma ? most || Infinity : least)];
  }

  #repeated(): Part {
    if (this.#quantifier()) throw invalidPattern("a repeat has nothing before it, or another repeat");
    const body = this.#atom();
    this.#skipRemarks();
    const counts = this.#quantifier();
    if (!counts) return body;
    const [least, most] = counts;
    if (body.kind === "place") throw invalidPattern("an anchor cannot be repeated");
    if (least > most) throw invalidPattern(`{${least},${most}} counts backwards`);
    const manner = this.#take(/[?+]/y)?.[0];
    const repeat: Part = { kind: "repeat", body, least, most, isLazy: manner === "?" };
    return manner === "+" ? { kind: "atomic", body: repeat } : repeat;
  }

  #atom(): Part {
    const flags = this.#flags;
    if (this.#take(/\(/y)) return this.#group();
    if (this.#take(/\[/y)) return { kind: "character", test: this.#set() };
    if (this.#take(/\./y))
      return { kind: "character", test: flags.includes("s") ? () => true : (code) => code !== LINE_FEED };
    const anchor = this.#take(/[$^]|\\[AZbB]/y)?.[0];
    if (anchor) return anchorOf(anchor, flags);
    const number = this.#take(/\\(?![0-7]{3})([1-9]\d?)/y)?.[1];
    if (number) return this.#reference(Number(number));
    const single = this.#single();
    return {
      kind: "character",
      test: typeof single === "number" ? within([[single, single]], flags) : single,
    };
  }

  /** One character, written or escaped, or a category. */
  #single(): number | CharacterTest {
    const [, hex, octal] =
      this.#take(/\\(?:(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|([0-7]{1,3}))/y) ?? [];
    if (hex || octal) {
      const code = hex ? Number.parseInt(hex.slice(1), 16) : Number.parseInt(octal as string, 8);
      if (code > (hex ? 0x10ffff : 0o377)) throw invalidPattern(`\\${hex ?? octal} is no character`);
      return code;
    }
    const [, slash, character] = this.#take(/(\\?)(.?)/suy) ?? [];
    if (!character) throw invalidPattern(slash ? "it ends in a backslash" : "a [ has no ]");
    if (!slash || !/[a-zA-Z\d]/.test(character)) return character.codePointAt(0) as number;
    if (/[dsw]/i.test(character)) return category(character, this.#flags);
    const control = CONTROLS[character];
    if (control !== undefined) return control;
    throw invalidPattern(
      character === "N" ? "\\N{…} is not supported, so write the character" : `\\${character} is no escape`,
    );
  }

  #set(): CharacterTest {
    const isNegated = this.#take(/\^/y) !== null;
    const ranges: Range[] = [];
    const tests: CharacterTest[] = [];
    do {
      const first = this.#single();
      if (this.#take(/-(?!\])/y)) {
        const last = this.#single();
        if (typeof first !== "number" || typeof last !== "number" || first > last)
          throw invalidPattern("a range must go from one character to a later one");
        ranges.push([first, last]);
      } else if (typeof first === "number") ranges.push([first, first]);
      else tests.push(first);
    } while (!this.#take(/\]/y));
    tests.push(within(ranges, this.#flags));
    return (code) => tests.some((test) => test(code)) !== isNegated;
  }

  #group(): Part {
    const referred = this.#take(/\?P=([^)]*)\)/y)?.[1];
    if (referred !== undefined) return this.#reference(this.#indexOf(referred));
    const [look, isBehind, sign] = this.#take(/\?(<?)([=!])/y) ?? [];
    if (look) {
      const body = this.#body();
      const behind = isBehind ? widthOf(body) : 0;
      if (Number.isNaN(behind)) throw invalidPattern("a lookbehind must have a fixed width");
      return { kind: "look", body, behind, isNegated: sign === "!" };
    }
    if (this.#take(/\?>/y)) return { kind: "atomic", body: this.#body() };
    const asked = this.#take(/\?\(([^)]*)\)/y)?.[1];
    if (asked !== undefined) return this.#condition(asked);
    const [scope, added = "", removed = ""] = this.#take(/\?([aimsux]*)(?:-([imsx]+))?:/y) ?? [];
    if (scope) {
      const dropped = removed + (added.includes("u") ? "a" : "");
      return this.#body([...this.#flags].filter((flag) => !dropped.includes(flag)).join("") + added);
    }

    const name = this.#take(/\?P<([^>]*)>/y)?.[1];
    if (name === undefined && this.#take(/\?/y))
      throw invalidPattern(
        "(? starts nothing known here. Flags go at the start, and a named group is (?P<name>…)",
      );
    const index = this.#groups.push(undefined) - 1;
    if (name !== undefined) {
      if (!NAME.test(name) || this.#names.has(name)) throw invalidPattern(`"${name}" cannot name this group`);
      this.#names.set(name, index);
    }
    const group: Part = { kind: "group", index, body: this.#body() };
    this.#groups[index] = group;
    return group;
  }

  /** Up to and with the closing parenthesis. */
  #body(flags = this.#flags): { kind: "either"; parts: Part[] } {
    if (++this.#depth > DEEPEST) throw invalidPattern(`it has more than ${DEEPEST} levels of groups`);
    const outer = this.#flags;
    this.#flags = flags;
    const parts = this.#alternatives();
    this.#flags = outer;
    this.#depth--;
    if (!this.#take(/\)/y)) throw invalidPattern("a ( has no )");
    return { kind: "either", parts };
  }

  #condition(asked: string): Part {
    const index = /^0*[1-9]\d*$/.test(asked) ? Number(asked) : this.#indexOf(asked);
    this.#highestCondition = Math.max(this.#highestCondition, index);
    this.readsGroups = true;
    const [matched, unmatched = { kind: "sequence", parts: [] }, third] = this.#body().parts;
    if (third) throw invalidPattern("a condition has more than two branches");
    return { kind: "condition", index, parts: [matched as Part, unmatched] };
  }

  #indexOf(name: string): number {
    const index = this.#names.get(name);
    if (index === undefined) throw invalidPattern(`there is no group "${name}"`);
    return index;
  }

  #reference(index: number): Part {
    const group = this.#groups[index];
    if (!group) throw invalidPattern(`group ${index} has not ended where it is referred to`);
    this.readsGroups = true;
    return { kind: "reference", index, flags: this.#flags, group };
  }
}

function anchorOf(anchor: string, flags: string): Part {
  const isByLine = flags.includes("m");
  if (anchor === "\\A" || anchor === "^")
    return place((text, at) => at === 0 || (anchor === "^" && isByLine && text[at - 1] === LINE_FEED));
  if (anchor === "\\Z") return place((text, at) => at === text.length);
  if (anchor === "$")
    return place(
      (text, at) => at === text.length || (text[at] === LINE_FEED && (isByLine || at === text.length - 1)),
    );
  const word = category("w", flags);
  const isWord = (code: number | undefined): boolean => code !== undefined && word(code);
  return place(
    (text, at) => text.length > 0 && (isWord(text[at - 1]) !== isWord(text[at])) === (anchor === "\\b"),
  );
}
