// For Graph's own packages. Any release may change it.
export { type Forecast, forecast } from "./forecast.ts";
export type { Figures, LeftOut, Spread, Typical } from "./types.ts";
