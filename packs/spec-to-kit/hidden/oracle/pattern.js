// A list is { count, at, match }, and is never written out. Until its check letters are filled in, a label is an array.
// match(target, start) maps each end at which an item fits the target from start to the lowest and highest such index.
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

function widen(ends, end, low, high) {
  const bounds = ends.get(end) ?? [low, high];
  if (low < bounds[0]) bounds[0] = low;
  if (high > bounds[1]) bounds[1] = high;
  ends.set(end, bounds);
}

/** A compiled pattern is searched for one target only. */
function remembered(match) {
  const known = [];
  return (target, start) => {
    known[start] ??= match(target, start);
    return known[start];
  };
}

/** Matches by trying each item: a character, or a leader with all that keeps step with it. */
function oneByOne(count, at) {
  let items;
  return remembered(({ chars, checks }, start) => {
    items ??= Array.from({ length: Number(count) }, (_, index) => at(BigInt(index)));
    const fits = (char, offset) =>
      start + offset < chars.length && chars[start + offset] === (char === CHECK ? checks[start + offset] : char);
    const ends = new Map();
    for (let index = 0; index < items.length; index++)
      if (items[index].every(fits)) widen(ends, start + items[index].length, BigInt(index), BigInt(index));
    return ends;
  });
}

/** Joins each leader to its followers and the characters between them. */
function unitsOf(parts) {
  const runs = [];
  for (const part of parts) {
    if (part.flag === "=") runs.push([...runs.splice(runs.findLastIndex(([head]) => head.free)).flat(), part]);
    else runs.push([part]);
  }
  return runs.map((run) => {
    const { count = 1n, flag, match } = run[0];
    const at = (index) => [].concat(...run.map((part) => part.at(index)));
    return { count, flag, match: run.length === 1 && match ? match : oneByOne(count, at) };
  });
}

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
  const longest = Math.max(match[1].length, match[2].length);
  function search({ chars }, start) {
    const ends = new Map();
    let item = "";
    for (const char of chars.slice(start, start + longest)) {
      if (!(numbers ? "0123456789" : CAPITALS).includes(char)) break;
      item += char;
      const distance = (read(item) - first) * sign;
      if (distance < 0n || distance > span) continue;
      const position = distance === span ? end : distance / step;
      const index = position - BigInt(gaps.filter((gap) => gap < position).length);
      if (index < count && at(index).join("") === item) ends.set(start + item.length, [index, index]);
    }
    return ends;
  }
  return { count, at, match: remembered(search) };
}

function product(parts) {
  const count = parts.reduce((total, part) => (part.free ? total * part.count : total), 1n);
  const units = unitsOf(parts);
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
  // An earlier choice outweighs all later ones, so only the extreme ways of reaching each column matter.
  function match(target, start) {
    let reached = new Map([[start, [0n, 0n]]]);
    for (const unit of units) {
      const ends = new Map();
      const extend = (pass, forwards, backwards) =>
        pass * unit.count + (unit.flag === "~" && pass % 2n === 1n ? unit.count - 1n - backwards : forwards);
      for (const [from, [least, most]] of reached)
        for (const [end, [low, high]] of unit.match(target, from))
          widen(ends, end, extend(least, low, high), extend(most, high, low));
      reached = ends;
    }
    return reached;
  }
  return { count, at, match };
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
    function match(target, start) {
      const ends = new Map();
      let before = 0n;
      for (const list of lists) {
        for (const [end, [low, high]] of list.match(target, start)) widen(ends, end, before + low, before + high);
        before += list.count;
      }
      return ends;
    }
    return { count, at, match: remembered(match), flag, free: flag !== "=" };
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
  function find(label) {
    const chars = [...label];
    const checks = chars.map((_, column) => spell([...chars.slice(0, column), CHECK]).at(-1));
    return parse(tokenize(pattern)).match({ chars, checks }, 0).get(chars.length)?.[0];
  }
  return { count, at: (index) => spell(at(index)), find };
}
