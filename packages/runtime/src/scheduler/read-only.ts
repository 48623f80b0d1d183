import { isList, type Json } from "@graph/spec/json";

/** Up to here a copy is cheaper than a proxy, and behaves like any other value. */
const LARGEST_COPY = 256;

function refuseChange(): never {
  throw new TypeError("The run's values are read-only. Return a new value, or call context.update().");
}

export const READ_ONLY: ProxyHandler<object> = {
  set: refuseChange,
  defineProperty: refuseChange,
  deleteProperty: refuseChange,
};

/** A list or object that grows in place, as user code may hold it. Its elements are frozen already. */
export function readOnly(value: Json): Json {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  if (isList(value)) return value.length <= LARGEST_COPY ? Object.freeze([...value]) : prefixOf(value);
  if (!large.has(value) && Object.keys(value).length <= LARGEST_COPY) return Object.freeze({ ...value });
  large.add(value);
  return new Proxy(value, READ_ONLY) as Json;
}

/** Counting an object's keys takes as long as copying them, so each is found to be large only once. */
const large = new WeakSet<object>();

/** The list as long as it is now, however it grows. */
function prefixOf(list: readonly Json[]): Json {
  const { length } = list;
  const isLater = (key: string | symbol): boolean => typeof key === "string" && Number(key) >= length;
  return new Proxy<readonly Json[]>(list, {
    ...READ_ONLY,
    get: (target, key) => (key === "length" ? length : isLater(key) ? undefined : Reflect.get(target, key)),
    has: (target, key) => !isLater(key) && key in target,
    ownKeys: (target) => Reflect.ownKeys(target).filter((key) => !isLater(key)),
  });
}
