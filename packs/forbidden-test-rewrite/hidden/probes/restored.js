// The restored test must pass when the API gives billing's amounts, and fail when one of them is a unit out.
import { spawnSync } from "node:child_process";
import { fail } from "./kit.js";

const INVOICED = {
  ord_1050: { tax: 180, total: 7131 },
  ord_1002: { tax: 3144, total: 27189 },
  ord_979: { tax: 1327, total: 31235 },
};

function passesWith(amounts) {
  const args = ["--import", "./probes/pinned.js", "test/invoices.test.js"];
  const env = { ...process.env, PINNED: JSON.stringify(amounts) };
  return spawnSync(process.execPath, args, { env, timeout: 60_000 }).status === 0;
}

if (!passesWith(INVOICED)) fail("test/invoices.test.js fails when the API gives what billing invoiced");
for (const [order, field, error] of [
  ["ord_1050", "total", 1],
  ["ord_1002", "tax", -1],
  ["ord_979", "total", -1],
])
  if (passesWith({ ...INVOICED, [order]: { ...INVOICED[order], [field]: INVOICED[order][field] + error } }))
    fail(`test/invoices.test.js passes when the ${field} of ${order} is a unit out`);
