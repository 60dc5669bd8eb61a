// What a gateway is told besides its list of hosts. It is all plain data but for `advice`.

/** A login that the gateway adds to reads of a registry, so that no command holds it. */
export type Credential = {
  /** The registry's origin, and a path that ends in a slash. */
  url: string;
  /** The value of the Authorization header. */
  authorization: string;
  /** What the rest of a request's path must match, once decoded. */
  paths?: RegExp;
  /** The user's settings turn off the check of this server's certificate. */
  insecure?: boolean;
};

export type GatewaySettings = {
  /** Says what would allow a host, where that is not --allow-host. */
  advice?(host: string): string;
  /** Hosts that no wildcard allows. */
  onlyByName?: string[];
  /** Their hosts must be on the list too. */
  credentials?: Credential[];
  /** For credentials of https origins, in PEM: what commands are shown, and the CAs that the real servers must have. */
  tls?: { key: string; cert: string; ca: string };
  /** By HOST:PORT, the URL of a proxy to use instead of the environment's. */
  proxies?: Record<string, string>;
};
