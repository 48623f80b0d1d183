import { fingerprint } from "../fingerprint.ts";

/** The strictest vendor's rule. */
const ACCEPTED = /^[A-Za-z0-9_-]{1,64}$/;

/** A tool's name as models see it. It depends on the name alone, so a history stays valid when the tools change. */
export function wireName(name: string): string {
  const spelled = name.replaceAll(".", "__");
  if (ACCEPTED.test(spelled)) return spelled;
  return `${spelled.replace(/[^A-Za-z0-9_-]/g, "_").slice(0, 49)}_${fingerprint(name)}`;
}
