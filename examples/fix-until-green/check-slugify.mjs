// Tests the module on stdin, so no file is written. Exits 1 if a case fails.
import { text } from "node:stream/consumers";

const CASES = [
  ["Hello World", "hello-world"],
  ["  Wait... what?  ", "wait-what"],
  ["Crème brûlée", "creme-brulee"],
];

async function findFailures(source) {
  const { slugify } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  return CASES.filter(([title, slug]) => slugify(title) !== slug).map(
    ([title, slug]) => `slugify("${title}") gave "${slugify(title)}", and should give "${slug}".`,
  );
}

const failures = await findFailures(await text(process.stdin)).catch((error) => [String(error)]);
console.log(failures.join("\n") || `All ${CASES.length} cases pass.`);
process.exitCode = failures.length > 0 ? 1 : 0;
