// A list is { count, at }, and is never written out. Until its check letters are filled in, a label is an array.
const CAPITALS = "ABCDEFGHJKLMNPQRSTUVWXYZ";
const CHECK = Symbol("check letter");
const RANGES = ["[0-9]+", `[${CAPITALS}]+`].map(
  (value) => new RegExp(`^(${value})\\.\\.(${value})(?:\\.\\.([0-9]+))?((?:!${value})*)$`),
);

export class PatternError extends Error {
  constructor(code, column) {
    super(`${code} at column ${column}`);
    Object.assign(this, { code, column });
  }
}

/** A token's `text` is as it was written, so an escaped character equals no special one. */
function tokenize(pattern) {
  const chars = [...pattern];
  const [tokens, open] = [[], []];
  for (let at = 0; at < chars.length; at++) {
    const column = at + 1;
    const text = chars[at] === "\\" ? `\\${chars[++at] ?? ""}` : chars[at];
    if (text === "{") open.push(column);
    if (text === "}" && !open.pop()) throw new PatternError("unopened", column);
    tokens.push({ text, char: chars[at], column });
  }
  if (open.length > 0) throw new PatternError("unclosed", open[0]);
  if (tokens.at(-1)?.text === "\\") throw new PatternError("bad_escape", chars.length);
  return tokens;
}

const fromLetters = (text) => [...text].reduce((sum, char) => sum * 24n + BigInt(CAPITALS.indexOf(char) + 1), 0n);
const toLetters = (value) => (value === 0n ? "" : toLetters((value - 1n) / 24n) + CAPITALS[Number((value - 1n) % 24n)]);

function range(text, column) {
  const need = (condition) => {
    if (!condition) throw new PatternError("bad_range", column);
  };
  const numbers = RANGES[0].exec(text);
  const match = numbers ?? RANGES[1].exec(text);
  need(match);
  const read = numbers ? BigInt : fromLetters;
  const [first, last, step] = [read(match[1]), read(match[2]), BigInt(match[3] ?? 1)];
  need(step > 0n);
  const sign = first <= last ? 1n : -1n;
  const span = (last - first) * sign;
  const end = (span + step - 1n) / step;
  const gaps = match[4]
    .split("!")
    .slice(1)
    .map((value) => {
      const distance = (read(value) - first) * sign;
      need(distance === span || (distance >= 0n && distance < span && distance % step === 0n));
      return distance === span ? end : distance / step;
    });
  gaps.sort((a, b) => (a < b ? -1 : 1));
  const count = end + 1n - BigInt(gaps.length);
  need(count > 0n && new Set(gaps).size === gaps.length);
  const width = match[1].startsWith("0") ? match[1].length : 0;
  function at(index) {
    const position = gaps.reduce((sofar, gap) => (gap <= sofar ? sofar + 1n : sofar), index);
    const value = position === end ? last : first + sign * step * position;
    return [...(numbers ? String(value).padStart(width, "0") : toLetters(value))];
  }
  return { count, at };
}

function product(parts) {
  const count = parts.reduce((total, part) => (part.free ? total * part.count : total), 1n);
  function at(index) {
    let [rest, shown] = [count, 0n];
    return parts.flatMap((part) => {
      if (part.free) {
        const backwards = part.flag === "~" && (index / rest) % 2n === 1n;
        rest /= part.count;
        shown = (index / rest) % part.count;
        if (backwards) shown = part.count - 1n - shown;
      }
      return part.at(shown);
    });
  }
  return { count, at };
}

function parse(tokens) {
  let next = 0;

  function group(column, leader) {
    const flag = ["~", "="].includes(tokens[next].text) ? tokens[next++].text : "";
    const lists = [];
    do lists.push(sequence(true));
    while (tokens[next++].text === ",");
    const count = lists.reduce((total, list) => total + list.count, 0n);
    if (flag === "=" && leader?.count !== count) throw new PatternError("bad_follower", column);
    function at(index) {
      let rest = index;
      for (const list of lists) {
        if (rest < list.count) return list.at(rest);
        rest -= list.count;
      }
    }
    return { count, at, flag, free: flag !== "=" };
  }

  function sequence(nested) {
    const start = next;
    const parts = [];
    let dots = false;
    while (next < tokens.length && !(nested && [",", "}"].includes(tokens[next].text))) {
      const { text, char, column } = tokens[next++];
      dots ||= nested && text === "." && tokens[next].text === ".";
      if (text === "{")
        parts.push(
          group(
            column,
            parts.findLast(({ free }) => free),
          ),
        );
      else parts.push({ at: () => [text === "#" ? CHECK : char] });
    }
    if (!dots) return product(parts);
    return range(
      tokens
        .slice(start, next)
        .map(({ text }) => text)
        .join(""),
      tokens[start].column,
    );
  }

  return sequence(false);
}

function spell(label) {
  let sum = 0;
  const chars = label.map((item, index) => {
    const char = item === CHECK ? CAPITALS[sum] : item;
    sum = (sum + char.codePointAt(0) * (index + 1)) % CAPITALS.length;
    return char;
  });
  return chars.join("");
}

export function compile(pattern) {
  const { count, at } = parse(tokenize(pattern));
  return { count, at: (index) => spell(at(index)) };
}
