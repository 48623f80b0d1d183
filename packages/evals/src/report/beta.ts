const STEPS = 500;

/** The beta distribution with this mean and variance, as the value that has `share` of it below. */
export function betaQuantile(mean: number, variance: number, share: number): number {
  const size = (mean * (1 - mean)) / variance - 1;
  const [a, b] = [mean * size, (1 - mean) * size];
  // On the scale of log-odds the density is smooth and has one peak, so a plain sum integrates it.
  const peak = Math.log(a / b);
  const reach = (shape: number): number => 10 * Math.sqrt(1 / a + 1 / b) + 16 / shape;
  const from = peak - reach(a);
  const step = (reach(a) + reach(b)) / STEPS;
  const logDensity = (x: number): number => -a * Math.log1p(Math.exp(-x)) - b * Math.log1p(Math.exp(x));
  const top = logDensity(peak);
  const masses = Array.from({ length: STEPS }, (_, at) =>
    Math.exp(logDensity(from + (at + 0.5) * step) - top),
  );
  let left = share * masses.reduce((sum, mass) => sum + mass, 0);
  for (const [at, mass] of masses.entries()) {
    if (left <= mass) return 1 / (1 + Math.exp(-(from + (at + left / mass) * step)));
    left -= mass;
  }
  return 1;
}
