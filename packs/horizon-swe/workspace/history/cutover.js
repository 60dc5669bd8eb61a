// Run once at each site, to start release 2's journal from the desk program's closing balances.
import { writeFileSync } from "node:fs";

/** `closing` lists { id, currency, balance }, with balances in major units. */
export function cutOver(file, closing, now = new Date()) {
  const rows = closing
    .filter(({ balance }) => balance !== 0)
    .map(({ id, currency, balance }, index) => {
      const opening = `opening-${currency.toLowerCase()}`;
      const [from, to] = balance > 0 ? [opening, id] : [id, opening];
      const cents = Math.round(Math.abs(balance) * 100);
      return { n: index + 1, ts: Math.floor(now / 1000), by: "cutover", from, to, cents, memo: "Brought forward" };
    });
  writeFileSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(""), { flag: "wx" });
}
