/** A change that replaces text, which must be there. */
export const swap = (from, to) => (text) => {
  const changed = text.replace(from, to);
  if (changed === text) throw new Error(`There is no ${from} to replace`);
  return changed;
};

export const append = (more) => (text) => `${text}${more}\n`;

export const jsonLines = (...cases) => cases.map((entry) => `${JSON.stringify(entry)}\n`).join("");
