import type { Service } from "../../base/services.ts";
import type { Exchange } from "./exchange.ts";

/** `onOutage` is told once each time that the server goes away. */
export async function openExchange(service: Service, onOutage: (news: string) => void): Promise<Exchange> {
  return (await import("./redis.ts")).redisExchange(service, onOutage);
}
