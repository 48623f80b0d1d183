import { isList, isObject, type Json, mapValues } from "../json/values.ts";
import { assertWithinLimit, chargeDeep, startMeter } from "./meter.ts";

// cel-js tells an object's type by its `constructor`, so it refuses data that has a key of that name.
// It takes a Map with any keys.

type Program = (variables: Record<string, unknown>) => unknown;

export function objectOf(entries: [string, unknown][]): object {
  return entries.some(([key]) => key === "constructor") ? new Map(entries) : Object.fromEntries(entries);
}

function toCelValue(value: Json): unknown {
  if (isList(value)) return value.map(toCelValue);
  return isObject(value) ? objectOf(Object.entries(mapValues(value, toCelValue))) : value;
}

export function fromCelValue(value: unknown): Json {
  if (value instanceof Map) return mapValues(Object.fromEntries(value), fromCelValue);
  if (isList(value)) return value.map(fromCelValue);
  const isPlain = isObject(value) && Object.getPrototypeOf(value) === Object.prototype;
  return isPlain ? mapValues(value, fromCelValue) : (value as Json);
}

/** cel-js lists an object's keys each time that it is given one, and does not list a Map's. */
export function withLookupMaps(program: Program, names: readonly string[] = []): Program {
  if (names.length === 0) return program;
  return (variables) => {
    const given = { ...variables };
    for (const name of names) {
      const value = given[name];
      if (isObject(value) && !(value instanceof Map)) given[name] = new Map(Object.entries(value));
    }
    return program(given);
  };
}

/**
 * Runs a program on variables with any keys. They are converted only after a first try has failed, since an
 * expression's cost must not grow with data that it ignores.
 */
export function withAnyKeys(
  program: Program,
  buildsMaps: boolean,
): (variables: Record<string, Json>) => unknown {
  const run: Program = (variables) => {
    startMeter();
    try {
      return program(variables);
    } finally {
      assertWithinLimit();
    }
  };
  return (variables) => {
    try {
      const value = run(variables);
      return buildsMaps ? fromCelValue(chargeDeep(value)) : value;
    } catch {
      assertWithinLimit();
      return fromCelValue(chargeDeep(run(mapValues(variables, toCelValue))));
    }
  };
}
