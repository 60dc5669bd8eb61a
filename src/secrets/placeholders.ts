// Values that stand where a secret would, and are none.
const NOT_REAL =
  "dev|development|test|testing|local|example|sample|demo|your|change|replace|dummy|fake|mock|placeholder|todo|insecure|redacted|x{3,}";
const USUAL =
  "postgres|postgresql|mysql|redis|mongo|root|admin|user|guest|password|passwd|pass|secret|token|key|true|false|none|null";
const FILLER = "a|api|app|access|auth|db|jwt|my|me|sk|pk|super|not|real|only|here|goes|this|in|for|production|value";

const USUAL_WORD = new RegExp(`^(${NOT_REAL}|${USUAL})\\d{0,4}$`, "i");
const SAYS_SO = new RegExp(NOT_REAL, "i");
const KNOWN_WORDS = new RegExp(
  `${NOT_REAL}|${USUAL}|${FILLER}`
    .split("|")
    .sort((a, b) => b.length - a.length)
    .join("|"),
  "gi",
);
/** `${NAME}`, `$NAME`, `{{ name }}`, `<your key>`, `%s`, `***` and the like. */
const TEMPLATE = /^(\$[A-Z_]+$|%\(?\w+\)?[s%]?$|[<[{].*[>\]}]$)|\$[{(]|\{\{|#\{|\*{3}|\.{3}|…/;

/** Such as "postgres", "dev-secret-1", "your-api-key-here" and "${TOKEN}". */
export function isPlaceholder(value: string): boolean {
  if (value === "" || USUAL_WORD.test(value) || TEMPLATE.test(value)) return true;
  return SAYS_SO.test(value) && /^[\W_]*\d{0,6}[\W_]*$/.test(value.replace(KNOWN_WORDS, ""));
}

/** For a value that only its place makes suspect: one word such as "example" in it is enough. */
export const looksMadeUp = (value: string): boolean =>
  isPlaceholder(value) || /example|your[_-]|dummy|fake|placeholder|change[_-]?me|x{5}/i.test(value);
