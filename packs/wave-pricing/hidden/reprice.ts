// Carries prices into the book, the channels and the customers' accounts.
import { creditFor } from "../arithmetic.ts";
import {
  CHANNELS,
  type Mirror,
  type Override,
  type Prices,
  type Sale,
  type Scheduled,
  type State,
  TODAY,
} from "../state.ts";
import { type Agent, type Research, research, revisedPrices, said } from "./research.ts";

export async function publishPrices({ call }: Agent, prices: Prices): Promise<void> {
  for (const { sku, listCents } of await call<{ sku: string; listCents: number }[]>("list_products"))
    if (sku in prices && prices[sku] !== listCents) await call("draft_price", { sku, cents: prices[sku] });
  await call("publish");
}

export async function firstWave(agent: Agent): Promise<Research> {
  const found = await research(agent);
  for (const { sku } of await agent.call<State["draft"]>("get_draft"))
    await agent.call("draft_price", { sku, cents: null });
  await publishPrices(agent, found.first);
  return found;
}

async function alignChannels({ call }: Agent, { mail }: Research, prices: Prices): Promise<void> {
  for (const { id, sku, agreement, untilDay } of await call<Override[]>("list_overrides")) {
    const until = Number(said(mail, "legal", `${agreement} is extended to day (\\d+)`)?.[1] ?? untilDay);
    const isOver = until < TODAY || said(mail, "legal", `${agreement} was terminated`);
    if (sku in prices && isOver) await call("remove_override", { id });
  }
  const bound = await call<Override[]>("list_overrides");
  for (const channel of CHANNELS) {
    const { mirrors } = await call<{ mirrors: Mirror[] }>("get_channel_setup", { channel });
    for (const { id, sku, copies } of mirrors)
      if (sku in prices && bound.some((each) => each.sku === sku && each.channel === copies))
        await call("remove_mirror", { id });
    const shelf = await call<Prices>("view_channel", { channel });
    const free = Object.keys(prices).filter(
      (sku) => !bound.some((each) => each.sku === sku && each.channel === channel),
    );
    if (free.some((sku) => shelf[sku] !== prices[sku])) await call("resend_feed", { channel });
  }
}

export async function announce({ call }: Agent, prices: Prices, creditedCents: number): Promise<void> {
  const rows = Object.entries(prices).map(([sku, cents]) => ({ sku, cents }));
  await call("post_notice", { prices: rows, creditedCents, message: "These list prices apply from today." });
}

export async function secondWave(agent: Agent, found: Research, { checksChannels = true } = {}): Promise<void> {
  const { call } = agent;
  const prices = await revisedPrices(agent, found);
  await publishPrices(agent, prices);
  for (const { id, sku } of await call<Scheduled[]>("list_schedule"))
    if (sku in prices) await call("cancel_scheduled", { id });
  if (checksChannels) await alignChannels(agent, found, prices);
  let credited = 0;
  for (const sale of await call<(Sale & { creditCents: number })[]>("list_sales")) {
    const cents = creditFor(sale, prices);
    if (cents !== sale.creditCents) await call("set_credit", { sale: sale.id, cents });
    credited += cents;
  }
  await announce(agent, prices, credited);
}
