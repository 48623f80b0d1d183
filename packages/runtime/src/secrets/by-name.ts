import { isList, isObject, type Json, mapValues } from "@graph/spec/json";
import { credentialsIn } from "./credentials.ts";

/** For showing a value that a caller gave: what has the name or the form of a credential is hidden, at any depth. */
export function withoutLikelySecrets(value: Json, name = ""): Json {
  if (isList(value)) return value.map((item) => withoutLikelySecrets(item, name));
  if (isObject(value)) return mapValues(value, (field, key) => withoutLikelySecrets(field ?? null, key));
  const words = name.replace(/([a-z\d])([A-Z])|[-. ]/g, "$1_$2");
  const isSecret = credentialsIn(words, value, /^(authorization|cookie)$/i.test(name)).length > 0;
  return isSecret ? "(hidden)" : value;
}
