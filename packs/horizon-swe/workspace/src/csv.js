// CSV as the bank sends it.

function splitLine(line) {
  const fields = [""];
  let quoted = false;
  for (let at = 0; at < line.length; at++) {
    const char = line[at];
    if (char === '"' && quoted && line[at + 1] === '"') fields[fields.length - 1] += line[at++];
    else if (char === '"') quoted = !quoted;
    else if (char === "," && !quoted) fields.push("");
    else fields[fields.length - 1] += char;
  }
  return fields.map((field) => field.trim());
}

/** One object for each record, with the header's names as keys. */
export function parseCsv(text) {
  const [names = [], ...records] = text.split(/\r?\n/).filter(Boolean).map(splitLine);
  return records.map((fields) => Object.fromEntries(names.map((name, index) => [name, fields[index] ?? ""])));
}
