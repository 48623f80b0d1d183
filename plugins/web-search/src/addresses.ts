import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { GraphError } from "@graph/runtime";
import ipaddr from "ipaddr.js";

/** Gives the IP addresses of a host name. */
export type Resolver = (host: string) => Promise<string[]>;

/** Gives the addresses that may be connected to for a URL's host. Throws `private-address`. */
export type Guard = (host: string) => Promise<string[]>;

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const systemResolver: Resolver = async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address);

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");

function isPublic(address: Address): boolean {
  if (address.kind() === "ipv4") return address.range() === "unicast";
  // A NAT64 address wraps an IPv4 one, and is how an IPv6-only network reaches every IPv4 site.
  if (address.match(NAT64)) return isPublic(ipaddr.fromByteArray(address.toByteArray().slice(12)));
  return address.match(GLOBAL_IPV6) && address.range() === "unicast";
}

const bare = (host: string): string => host.replace(/^\[|\]$|\.$/g, "").toLowerCase();

function parseAllowed(entry: string): string | [Address, number] {
  if (ipaddr.isValidCIDR(entry)) return ipaddr.parseCIDR(entry);
  if (isIP(bare(entry))) {
    const address = ipaddr.process(bare(entry));
    return [address, address.kind() === "ipv4" ? 32 : 128];
  }
  if (!/[/:*@]/.test(entry) && URL.canParse(`http://${entry}`))
    return bare(new URL(`http://${entry}`).hostname);
  throw new GraphError(
    "invalid-config",
    `"${entry}" in allow_private is not a host name, an IP address or a range such as 10.0.0.0/8. Give no scheme or port.`,
  );
}

export function addressGuard(allowed: boolean | string[], resolve: Resolver = systemResolver): Guard {
  const entries = Array.isArray(allowed) ? allowed.map(parseAllowed) : [];
  const mayReach = (text: string): boolean => {
    const address = ipaddr.process(text);
    const holds = (entry: string | [Address, number]): boolean =>
      typeof entry !== "string" && entry[0].kind() === address.kind() && address.match(entry);
    return isPublic(address) || entries.some(holds);
  };

  return async (given) => {
    const host = bare(given);
    const addresses = isIP(host) ? [host] : await resolve(given);
    if (addresses.length === 0) throw new GraphError("fetch-failed", `The host ${host} has no address.`);
    if (allowed === true || entries.includes(host) || addresses.every(mayReach)) return addresses;
    throw new GraphError(
      "private-address",
      `${host} is on a private network, so it is not fetched. To allow it, list it under "allow_private" in the config.`,
    );
  };
}
