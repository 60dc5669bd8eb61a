// Works out the refund and the new order from the screens alone.
import { type Browser, must } from "./browser.ts";

export type Plan = Awaited<ReturnType<typeof research>>;

export const dayIn = (date?: string): number => Number.parseInt(must(date), 10);
const groups = (text: string, pattern: RegExp): string[] => must(text.match(pattern)).slice(1);

/** The cards that the account's holder allows after a decline. */
function fallbacksIn(browser: Browser) {
  const notes = browser.rows("Note");
  const [holder] = groups(notes.map((row) => row.Note).join("\n"), /holder is the (.+)\./);
  const text = notes
    .filter((row) => row.From === holder)
    .map((row) => row.Note)
    .join("\n");
  const [limit, ...cards] = groups(text, /up to (\d+) cents.* on the (card ending \d+),.* on the (card ending \d+)/);
  const [lost, reissued] = groups(text, /reissued the (card ending \d+) as the (card ending \d+)/);
  const [small, large] = cards.map((card) => (card === lost ? reissued : card));
  return { limit: Number(limit), small: must(small), large: must(large) };
}

async function readCase(browser: Browser) {
  const today = dayIn(groups((await browser.visit()).text, /Today is (\d+)/)[0]);
  const { Case: id = "", Account: account = "" } = (await browser.click("Cases")).row("Assigned to", "you");
  const thread = (await browser.click(id))
    .rows("Message")
    .map((row) => row.Message)
    .join("\n");
  const [returned = "", finish] = groups(thread, /lamps from (ORD-\d+).*same model in (\w+)/);
  const [sample = "", extra, by] = groups(thread, /where (ORD-\d+) ended up.*and (\d+) more.*by (\d+)/);
  await browser.click(account);
  const subscription = must(browser.row("Placed by", "subscription").Order);
  const fallbacks = fallbacksIn(browser);
  const addresses = browser.rows("Country");
  const [address = ""] = groups((await browser.click(sample)).text, /delivered to (.+)\./);
  const country = must(addresses.find((row) => row.Address === address)?.Country);
  const card = must((await browser.visit("Orders", subscription)).row("Card").Card);
  return {
    id,
    today,
    account,
    returned,
    finish,
    extra: Number(extra),
    days: Number(by) - today,
    address,
    country,
    card,
    fallbacks,
  };
}

async function readReturn(browser: Browser, returned: string, notices: string) {
  const [oldFee] = groups((await browser.visit("Policies", "Refund policy")).text, /fee of (\d+)%/);
  const [from, newFee] = groups(notices, /on or after (\d+) March, the restocking fee is (\d+)%/);
  const rma = must((await browser.visit("Returns desk")).row("Order", returned).Return);
  const advances = (await browser.click("Refund ledger"))
    .rows("Refund")
    .filter((row) => row.Order === returned && row.Status === "paid" && row.For?.startsWith("advance"));
  const finding = must((await browser.visit("Returns desk", rma)).rows("Broken").at(-1));
  const [broken, opened] = [Number(finding.Broken), Number(finding["Opened but sound"])];
  await browser.click(returned);
  const [order, line] = [browser.row("Code"), browser.row("List price")];
  const codes = (await browser.visit("Discount codes")).rows("Code");
  const percent = codes.find((row) => row.Code === order.Code)?.["Percent off goods"];
  const code = must(
    codes.find((row) => row["Percent off goods"] === percent && row.For === "replacement orders")?.Code,
  );
  const paid = (Number(line["List price"]) * (100 - Number(percent))) / 100;
  const fee = Number(dayIn(order.Date) >= Number(from) ? newFee : oldFee);
  const due = broken * paid + (opened * paid * (100 - fee)) / 100;
  const cents = advances.reduce((left, row) => left - Number(row.Amount), due);
  return { rma, cents, code, arrived: broken + opened, model: line.Description?.split(",")[0] };
}

export async function research(browser: Browser) {
  const request = await readCase(browser);
  const notices = (await browser.visit("Notices")).text;
  const { arrived, model, ...refund } = await readReturn(browser, request.returned, notices);
  const policy = (await browser.visit("Policies", "Replacement policy")).text;
  const [plug] = groups(policy, new RegExp(`${request.country}, type (\\w)`));
  const products = (await browser.visit("Catalogue")).rows("Plug");
  const sku = must(
    products.find((row) => row.Model === model && row.Finish === request.finish && row.Plug === plug)?.Product,
  );
  const [slow, delay] = groups(notices, /Ground freight to (\w+) takes (\d+)/);
  return {
    ...request,
    ...refund,
    sku,
    extended: must(groups(notices, /The (.+) is put off/)[0]),
    units: arrived + request.extra,
    delay: slow === request.country ? Number(delay) : 0,
  };
}
