import { type Provider, ProviderError } from "../extensions/provider.ts";

/** Gives a provider that only transcribes or generates a `stream` that says so. Anything else is left as it is. */
export function withStream<Given>(given: Given): Given | Provider {
  const { name, stream, transcribe, generate } = Object(given) as Partial<Provider>;
  if (stream !== undefined || typeof (transcribe ?? generate) !== "function") return given;
  const refuse = (): never => {
    const message = `The provider "${name}" has no chat models. Name a model of one that has.`;
    throw new ProviderError("unsupported", message, { unbilled: true });
  };
  // Its methods may use private fields, which a copy would lack.
  return new Proxy(given as object, {
    get(target, key) {
      const member: unknown = key === "stream" ? refuse : Reflect.get(target, key);
      return typeof member === "function" ? member.bind(target) : member;
    },
  }) as Provider;
}
