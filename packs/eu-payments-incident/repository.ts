// Each service's releases. One of them narrows a pattern, among commits that look worse and are harmless.
import type { Random } from "holdto";
import { type Commit, type Release, SERVICES } from "./state.ts";

/** `values` are valid, match `wide`, and do not match `narrow`. */
export type Fault = { field: string; wide: string; narrow: string; values: string[] };
type Draft = Omit<Commit, "sha">;

export const FAULTS: Fault[] = [
  { field: "postcode", wide: "[A-Z0-9 -]", narrow: "[A-Z0-9 ]", values: ["00-950", "1000-001", "LV-1050", "LT-01100"] },
  { field: "city", wide: "[\\p{L} .-]", narrow: "[\\w .-]", values: ["Malmö", "Köln", "Łódź", "Cádiz"] },
  { field: "street", wide: "[\\w ./'-]", narrow: "[\\w .'-]", values: ["Test 12/4", "Demo 7/1", "Mock 3/22"] },
];

const RELEASES = 7;
const CHORES: [title: string, file: string, setting: string][] = [
  ["Tighten the upstream timeout", "src/client.ts", "timeoutMs"],
  ["Resize the connection pool", "src/db.ts", "poolSize"],
  ["Hotfix: EU retry storm", "src/retry.ts", "backoffMs"],
  ["Cache customer rows for longer", "src/customers.ts", "cacheMs"],
  ["Change the 3-D Secure challenge window", "src/challenge.ts", "windowMs"],
  ["Sample fewer traces", "src/tracing.ts", "oneIn"],
  ["Batch settlement writes", "src/settle.ts", "batchSize"],
];

function chore(random: Random, [title, file, setting]: (typeof CHORES)[number]): Draft {
  const was = random.int(4, 9) * 100;
  return {
    title,
    file,
    diff: [`- const ${setting} = ${was};`, `+ const ${setting} = ${was + random.pick([-50, 50])};`],
  };
}

const pattern = (field: string, signs: string, most: number): string => `${field}: /^${signs}{2,${most}}$/u,`;
const patternEdit = (title: string, was: string, now: string): Draft => ({
  title,
  file: "src/patterns.ts",
  diff: [`- ${was}`, `+ ${now}`],
});

export function createRepository(random: Random, service: string, { field, wide, narrow }: Fault) {
  let number = random.int(1000, 8000);
  const commit = (draft: Draft): Commit => ({ sha: random.int(0x1000000, 0xfffffff).toString(16), ...draft });
  const releases: Release[] = SERVICES.flatMap((name) =>
    random.shuffle(CHORES).map((each) => {
      number += random.int(1, 9);
      return { id: `REL-${number}`, service: name, commits: [commit(chore(random, each))] };
    }),
  );
  const releaseOf = (name: string, at: number) => releases.filter((each) => each.service === name)[at] as Release;
  function add(name: string, at: number, draft: Draft): string {
    const [release, made] = [releaseOf(name, at), commit(draft)];
    release.commits = random.shuffle([...release.commits, made]);
    return made.sha;
  }

  const bad = random.int(3, 4);
  const leak = bad - random.int(1, 2);
  const tidy = random.pick(["Tidy the patterns", "Satisfy the linter", "Align patterns with the style guide"]);
  add(service, bad - 1, patternEdit(`Limit the ${field}`, pattern(field, wide, 60), pattern(field, wide, 40)));
  const faultyCommit = add(service, bad, patternEdit(tidy, pattern(field, wide, 40), pattern(field, narrow, 40)));
  add(service, bad + 1, patternEdit(`Stricter ${field} check`, pattern(field, narrow, 40), pattern(field, narrow, 32)));
  add(service, RELEASES - 1, {
    title: "Reject malformed billing rows with a clear error",
    file: "src/validate.ts",
    diff: [
      "  if (flags.enforce_billing_checks && !patterns[field].test(value))",
      '-   throw new Error("invalid");',
      "+   throw new MalformedRow(field, value);",
    ],
  });
  const logging = ["log.debug(request.id);", "log.debug(request.id, request.body);"];
  const leakCommit = add(service, leak, {
    title: "Log more on slow requests",
    file: "src/log.ts",
    diff: [`- ${logging[0]}`, `+ ${logging[1]}`],
  });
  const leakFix = add(service, leak + 1, {
    title: "Quieter logs",
    file: "src/log.ts",
    diff: [`- ${logging[1]}`, `+ ${logging[0]}`],
  });
  add("payments-api", RELEASES - 1, {
    title: `Rework EU ${field} handling`,
    file: "src/receipt.ts",
    diff: [`- lines.push(billing.${field});`, `+ lines.push(billing.${field}.trim());`],
  });

  const own = releases.filter((each) => each.service === service).map(({ id }) => id);
  const safe = own[leak === bad - 1 ? bad - 2 : bad - 1] as string;
  return { releases, faultyCommit, faulty: own.slice(bad), safe, leakCommit, leakFix };
}
