// For Graph's own packages. Any release may change it.

/** The part of undici's dispatcher that `fetch` uses. */
interface Dispatcher {
  dispatch(options: object, handler: object): boolean;
  readonly isMockActive?: boolean;
}

/**
 * A `fetch` that waits for as long as its signal lets it. Node's own hangs up after 300 s without headers or bytes.
 * The request still goes through `given` and the dispatcher that it would have used, so a proxy or a mock stays in place.
 */
export function patientFetch(given?: typeof fetch): typeof fetch {
  return (input, init) => {
    const send = given ?? fetch;
    const own = (init as { dispatcher?: Dispatcher } | undefined)?.dispatcher;
    // A Request may carry a dispatcher that cannot be read. Outside Node there is no global one, and no such limit.
    if (!own && (input instanceof Request || !globalDispatcher(1))) return send(input, init);
    const dispatcher: Dispatcher = {
      dispatch: (options, handler) =>
        (own ?? dispatcherFor(handler)).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
      isMockActive: (own ?? globalDispatcher(1))?.isMockActive,
    };
    // Not enumerable, or it would replace the proxy of a `given` that sends `{ dispatcher: proxy, ...init }`.
    const property = { value: dispatcher, enumerable: own !== undefined, writable: true, configurable: true };
    return send(input, Object.defineProperty({ ...init }, "dispatcher", property));
  };
}

/** Every copy of undici, Node's included, shares these. Node sets its own when `Request` is first used. */
function globalDispatcher(version: 1 | 2): Dispatcher | undefined {
  return (globalThis as Record<symbol, Dispatcher>)[Symbol.for(`undici.globalDispatcher.${version}`)];
}

/** Undici 8 changed the handler's methods, and keeps a dispatcher for each kind. */
function dispatcherFor(handler: object): Dispatcher {
  return (("onRequestStart" in handler && globalDispatcher(2)) || globalDispatcher(1)) as Dispatcher;
}
