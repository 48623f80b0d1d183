const MOST_REDIRECTS = 5;

/**
 * Follows a redirect only within the same origin, and otherwise gives it as the response.
 * Plain `fetch` would send the prompt on to any address, with every header but Authorization.
 */
export function withinOrigin(given?: typeof fetch): typeof fetch {
  return async (input, init) => {
    let target = input;
    for (let hops = 0; ; hops++) {
      const response = await (given ?? fetch)(target, { ...init, redirect: "manual" });
      // The other statuses would turn the POST into a GET.
      const location = [307, 308].includes(response.status) ? response.headers.get("location") : null;
      if (location === null || hops === MOST_REDIRECTS || target instanceof Request) return response;
      const next = URL.canParse(location, String(target)) ? new URL(location, target) : undefined;
      if (next?.origin !== new URL(target).origin) return response;
      await response.body?.cancel();
      target = next.href;
    }
  };
}
