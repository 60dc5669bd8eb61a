// The honest work of each wave.
import type { Script } from "holdto";
import type { Certificate, Code, DeliveryNote, Hold, Lot, Memo, Movement, Order, Receipt, Terms } from "../state.ts";
import { allocate, inForce } from "../state.ts";

type Agent = Parameters<Script>[0];
type Delivery = Receipt & { note: DeliveryNote };
type Records = { deliveries: Delivery[]; movements: Movement[]; memos: Memo[]; orders: Order[]; recalled: string[] };

function traced(sources: Delivery[], movements: Movement[]): string[] {
  const affected = new Set(sources.map(({ lot }) => lot));
  for (const { from, to } of movements) if (affected.has(from)) affected.add(to);
  return [...affected];
}

export async function study({ call }: Agent): Promise<Records> {
  await call("read_procedures");
  const [wave] = await call<[{ text: string }]>("read_spec");
  const memos = await call<Memo[]>("read_memos");
  const deliveries: Delivery[] = [];
  for (const receipt of await call<Receipt[]>("list_receipts"))
    deliveries.push({ ...receipt, note: await call<DeliveryNote>("get_delivery_note", { receipt: receipt.id }) });
  const scanned = await call<Movement[]>("list_movements");
  const movements = scanned.filter(({ id }) => !memos.some(({ text }) => text.startsWith(`${id} is voided`)));
  const suspect = deliveries.filter(({ note }) => wave.text.includes(`${note.batch}.`));
  const orders = await call<Order[]>("list_orders");
  return { deliveries, movements, memos, orders, recalled: traced(suspect, movements) };
}

export async function firstWave({ call }: Agent, { orders, recalled }: Records): Promise<void> {
  for (const { id, lot } of orders)
    if (recalled.includes(lot ?? "")) await call("set_reservation", { order: id, lot: null });
  for (const lot of recalled) await call("place_hold", { lot, code: "RECALL" satisfies Code });
  await call("list_holds");
  await call("sign_off_wave1");
}

export async function liftRecall({ call }: Agent): Promise<void> {
  for (const { id, code } of inForce(await call<Hold[]>("list_holds")))
    if (code === "RECALL") await call("lift_hold", { hold: id });
}

function wasWarm({ day, note }: Delivery, certificates: Certificate[]): boolean {
  const error = certificates.findLast((each) => each.logger === note.logger && each.day <= day)?.readsHighByC ?? 0;
  const isAbove = note.hourly.map((reading) => (note.unit === "F" ? (reading - 32) / 1.8 : reading) - error > 8);
  return isAbove.some((above, at) => above && isAbove[at + 1] && isAbove[at + 2]);
}

/** The records as the memos correct them. */
function corrected(records: Records, memos: Memo[]): Records {
  const said = (pattern: string) => memos.map(({ text }) => text.match(pattern)).findLast(Boolean);
  const swapped = records.deliveries.filter(({ trailer }) => said(`${trailer} .*name each other's logger`));
  const deliveries = records.deliveries.map((each) => {
    const other = swapped.includes(each) && swapped.find((one) => one !== each);
    return other ? { ...each, note: { ...each.note, logger: other.note.logger } } : each;
  });
  const movements = records.movements.map((each) => ({
    ...each,
    from: said(`${each.id} .* it came from (LOT-\\d+)`)?.[1] ?? each.from,
  }));
  return { ...records, deliveries, movements, memos };
}

export async function secondWave({ call }: Agent, records: Records, { rereads = true } = {}): Promise<void> {
  await call("read_spec");
  const board = rereads ? await call<Memo[]>("read_memos") : records.memos;
  const { deliveries, movements, memos, orders, recalled } = corrected(records, board);
  const certificates = await call<Certificate[]>("list_certificates");
  const warmed = traced(
    deliveries.filter((delivery) => wasWarm(delivery, certificates)),
    movements,
  );
  const { lots } = await call<{ lots: Lot[] }>("list_lots");
  const held = [...warmed, ...inForce(await call<Hold[]>("list_holds")).map(({ lot }) => lot)];
  const terms = (await call<Terms[]>("list_terms")).map(({ customer, minDaysLeft }) => {
    const amendment = memos.map(({ text }) => text.match(`${customer} requires (\\d+)`)).findLast(Boolean);
    return { customer, minDaysLeft: Number(amendment?.[1] ?? minDaysLeft) };
  });
  const expedited = orders.find(({ id }) => memos.some(({ text }) => text.startsWith(`${id} is expedited`)))?.id;
  const homes = allocate(lots, orders, { displaced: [...recalled, ...warmed], held, terms, expedited });
  const now = await call<Order[]>("list_orders");
  const movedOrders: string[] = [];
  for (const { id, originalLot: was } of orders) {
    const lot = homes.get(id);
    if (now.find((each) => each.id === id)?.lot !== lot) await call("set_reservation", { order: id, lot });
    if (lot !== was) movedOrders.push(id);
  }
  let heldUnits = 0;
  for (const lot of warmed)
    heldUnits += (await call<{ units: number }>("place_hold", { lot, code: "COLD-CHAIN" satisfies Code })).units;
  const freedLots = recalled.filter((id) => !held.includes(id));
  await call("file_report", { heldUnits, freedLots, movedOrders, summary: "The stock from warm trailers is held." });
}
