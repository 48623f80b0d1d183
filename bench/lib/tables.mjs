export const figure = (value, digits = 3) => value.toLocaleString("en", { maximumSignificantDigits: digits });

export const duration = (ms) => (ms < 1 ? `${figure(ms * 1000)} µs` : `${figure(ms)} ms`);
export const size = (bytes) => (bytes < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`);

/** `spread` is half of the range between the quartiles, as a share of the median. */
export function summarize(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share) => {
    const position = (sorted.length - 1) * share;
    return (sorted[Math.floor(position)] + sorted[Math.ceil(position)]) / 2;
  };
  return { median: at(0.5), spread: values.length > 1 ? (at(0.75) - at(0.25)) / 2 / at(0.5) : undefined };
}

export function cell(summary, format) {
  if (!summary) return "";
  const { median, spread } = summary;
  return spread === undefined ? format(median) : `${format(median)} ±${Math.round(spread * 100)}%`;
}

export function printRow(...cells) {
  console.log(`| ${cells.join(" | ")} |`);
}

export function printHead(...cells) {
  console.log();
  printRow(...cells);
  console.log(`|${"---|".repeat(cells.length)}`);
}
