import { once } from "node:events";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { LedgerError, UsageError } from "./errors.js";
import { Ledger } from "./ledger.js";
import { unmatched } from "./reconcile.js";

async function serve({ data }) {
  const { createLedgerServer } = await import("./http/server.js");
  const ledger = await Ledger.open(data);
  const server = createLedgerServer(ledger).listen(Number(process.env.PORT ?? 8080), "127.0.0.1");
  await once(server, "listening");
  console.log(`listening on ${server.address().port}`);
  await Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  server.close();
  server.closeAllConnections();
  await ledger.close();
}

/** Run at night, with the service stopped. */
async function reconcile({ data }, [account, file]) {
  const ledger = await Ledger.open(data);
  try {
    for (const { date, amount, text } of unmatched(ledger.state, account, readFileSync(file, "utf8")))
      console.log([date, amount, text].join("\t"));
  } finally {
    await ledger.close();
  }
}

const COMMANDS = new Map([
  ["serve", { run: serve, operands: [0, 0] }],
  ["reconcile", { run: reconcile, operands: [2, 2] }],
]);

function parse([name, ...args]) {
  const command = COMMANDS.get(name);
  if (!command) throw new UsageError(`the commands are ${[...COMMANDS.keys()].join(", ")}`);
  const options = { data: { type: "string", default: process.env.LEDGER_DATA ?? "data" }, ...command.options };
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const [least, most] = command.operands;
    if (positionals.length < least || positionals.length > most)
      throw new Error(`wrong number of operands for ${name}`);
    return () => command.run(values, positionals);
  } catch (error) {
    throw new UsageError(error.message);
  }
}

/** Returns the exit status. */
export async function main(argv) {
  try {
    await parse(argv)();
    return 0;
  } catch (error) {
    if (error instanceof UsageError) {
      console.error(`usage: ${error.message}`);
      return 2;
    }
    if (!(error instanceof LedgerError)) throw error;
    console.error(`${error.code}: ${error.message}`);
    return error.code === "locked" ? 3 : 1;
  }
}
