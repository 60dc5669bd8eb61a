// Lists of hosts. An entry is `host`, `host:port`, `*.domain` or `*`.
import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { InputError } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { oneLine } from "../../base/text.ts";

/** The host is in lower case, and an address is in its usual form, without brackets. */
export type Destination = { host: string; port: number };
export type Entry = { host: string; port?: number };

/** From the nearest to the farthest. "machine" is this one and its link, where a cloud keeps its credentials. */
const ZONES = ["machine", "private", "public"] as const;
export type Zone = (typeof ZONES)[number];

const ENTRY = /^(\*\.)?(\*|\[[\da-f:.]+\]|[^\s:/@?#\\[\]*%,]+)(?::(\d{1,5}))?$/i;

/** Undefined if it is none. */
export function readEntry(text: string): Entry | undefined {
  const [, wildcard = "", name, digits] = ENTRY.exec(text) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (!name || port === 0 || (port ?? 0) > 65535) return undefined;
  if (name === "*") return wildcard ? undefined : { host: name, port };
  // As a resolver would, this reads 127.1 and 0x7f000001 as addresses.
  const host = URL.canParse(`http://${name}`) && new URL(`http://${name}`).hostname.replace(/^\[|\]$|\.$/g, "");
  return host && /^[\w:][\w.:-]*$/.test(host) && !(wildcard && isIP(host))
    ? { host: wildcard + host, port }
    : undefined;
}

export function entryOf(text: string): Entry {
  const entry = readEntry(text);
  if (entry) return entry;
  throw new InputError(
    `"${oneLine(text, 100)}" is not a host. Write HOST, HOST:PORT, *.DOMAIN, or * for any public host.`,
  );
}

export function nameOf({ host, port }: Entry): string {
  return `${host.includes(":") ? `[${host}]` : host}${port === undefined ? "" : `:${port}`}`;
}

/** Undefined for anything but an HTTP, HTTPS or WebSocket URL. */
export function destinationOf(url: string): Destination | undefined {
  if (!URL.canParse(url)) return undefined;
  const { protocol, hostname, port } = new URL(url);
  const entry = /^(http|ws)s?:$/.test(protocol) ? readEntry(hostname) : undefined;
  if (!entry || entry.host.includes("*")) return undefined;
  return { host: entry.host, port: Number(port || (protocol.endsWith("s:") ? 443 : 80)) };
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

/** The nearest zone that the entries let a destination be in. Undefined when none of them covers it. */
export function nearestAllowed(entries: Entry[], { host, port }: Destination): Zone | undefined {
  const names = entries.filter((entry) => (entry.port ?? port) === port).map((entry) => entry.host);
  if (names.includes(host)) return "machine";
  if (names.some((name) => name.startsWith("*.") && host.endsWith(name.slice(1)))) return "private";
  return names.includes("*") ? "public" : undefined;
}

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** A list takes an IPv4 address that is mapped into IPv6 for itself. Those behind NAT64 and 6to4 are added here. */
function blockList(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [address = "", bits] of ranges.map((range) => range.split("/"))) {
    list.addSubnet(address, Number(bits), familyOf(address));
    if (familyOf(address) === "ipv6") continue;
    const hex = Buffer.from(address.split(".").map(Number)).toString("hex");
    list.addSubnet(`64:ff9b::${address}`, 96 + Number(bits), "ipv6");
    list.addSubnet(`2002:${hex.slice(0, 4)}:${hex.slice(4)}::`, 16 + Number(bits), "ipv6");
  }
  return list;
}

const ranges = once(() => ({
  machine: blockList(["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "::/96", "fe80::/10", "ff00::/8"]),
  private: blockList([
    ...["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15"],
    ...["64:ff9b:1::/48", "fc00::/7", "fec0::/10"],
  ]),
}));

export function zoneOf(address: string): Zone {
  const own = new BlockList();
  for (const each of Object.values(networkInterfaces()).flatMap((all) => all ?? []))
    own.addAddress(each.address, familyOf(each.address));
  const isIn = (list: BlockList): boolean => list.check(address, familyOf(address));
  return isIn(own) || isIn(ranges().machine) ? "machine" : isIn(ranges().private) ? "private" : "public";
}

export const isNearer = (zone: Zone, than: Zone): boolean => ZONES.indexOf(zone) < ZONES.indexOf(than);
