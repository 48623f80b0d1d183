import { getMember, getOwn, type Json } from "@graph/spec/json";
import type { Scope } from "@graph/spec/plan";

/** A scope with a few more names, which hide those of `outer`. */
export function withNames(outer: Scope, names: Readonly<Record<string, () => Json>>): Scope {
  return {
    value: (name) => {
      const read = getOwn(names, name);
      return read ? read() : outer.value(name);
    },
    member: (name, key) => {
      const read = getOwn(names, name);
      return read ? getMember(read(), key) : outer.member(name, key);
    },
    get madeUpReads() {
      return outer.madeUpReads;
    },
  };
}
