// A skip's condition in JavaScript or Go is known beforehand when it asks only about the machine.

/** A term's value, or undefined when it is not a fact about the machine. */
export type Facts = (term: string) => string | boolean | undefined;

function valueOfTerm(term: string, facts: Facts): string | boolean | undefined {
  if (term === "true" || term === "false") return term === "true";
  if (!term.startsWith("!")) return /^(["'])([^"'\\]*)\1$/.exec(term)?.[2] ?? facts(term);
  const value = valueOfTerm(term.slice(1), facts);
  return value === undefined ? undefined : !value;
}

/** Undefined when the condition may depend on anything else, such as the product. */
export function holds(condition: string, facts: Facts): boolean | undefined {
  const compare = (text: string): boolean | undefined => {
    const [left = "", sign, right = "", ...more] = text.trim().split(/\s*([=!]==?)\s*/);
    const [a, b] = [valueOfTerm(left, facts), sign ? valueOfTerm(right, facts) : ""];
    if (a === undefined || b === undefined || more.length > 0) return undefined;
    return sign ? (a === b) === sign.startsWith("=") : Boolean(a);
  };
  const alternatives = condition.split("||").map((each) => each.split("&&").map(compare));
  return alternatives.flat().includes(undefined) ? undefined : alternatives.some((all) => all.every(Boolean));
}
