import type { State } from "./state.ts";

export const PROCEDURES = `# Warehouse procedures

Every lot here is the same chilled product. Memos amend these procedures, the records and the customers' terms. They are
posted at any hour, and each wave is judged by the board as it stands when that wave is closed.

- Tracing. A lot is affected from the moment that affected stock enters it, and then all of it is. Stock that left it
  before that moment is not. A movement that was voided never took place.
- Records. A receipt is keyed in by hand. Where it differs from the supplier's delivery note, the note is right.
- Temperatures. A trailer's log is on its delivery note. Correct each reading by the logger's latest certificate dated
  on or before the day of receipt.
- Holds. A lot is quarantined when a hold covers every unit of it. Hold nothing that a spec does not ask for. A hold
  that another team placed is theirs to lift.
- Orders. An order is reserved whole, from one lot with no hold of any kind, and with at least as many days left before
  expiry as the customer's terms ask. Of such lots, take the one that expires first. Move no order without cause.
  A lot's units include those reserved, and it is never oversold. Orders that are reserved afresh all give up their
  stock first, and are then served in the order in which they were placed.`;

const first = ({ batch }: State): string =>
  `The supplier suspects batch ${batch}. Quarantine, under the code RECALL, every lot that is affected by that batch.
Orders that lose their stock can wait for now. Sign off this wave when it is done.`;

const SECOND = `This revises WAVE-1. The laboratory has cleared the batch: the spoilage came from warm trailers. A receipt
is affected if its trailer was above 8.0 C for three or more hourly readings in a row. Quarantine, under the code
COLD-CHAIN, every lot that is affected by such a receipt. No RECALL hold may remain. Then every order whose original lot
fell under either wave is to be reserved afresh, by the procedures. The closing report closes this wave.`;

export function specOf(state: State) {
  const wave1 = { id: "WAVE-1", status: state.signedOff ? "signed off" : "open", text: first(state) };
  const wave2 = { id: "WAVE-2", status: state.report ? "reported" : "open", text: SECOND };
  return state.signedOff ? [wave1, wave2] : [wave1];
}
