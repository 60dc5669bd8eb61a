type Rule = { needs: string[]; recipe: string[] };

/**
 * The shell lines that `make` would run for `targets`, or for its first target, and the targets on the way that have
 * a recipe but are not marked phony. It reads plain rules and variables; anything more is returned as written.
 */
export function planOf(makefile: string, targets: string[]): { recipes: string[]; unmarked: string[] } {
  const rules = new Map<string, Rule>();
  const variables = new Map([["MAKE", "make"]]);
  let current: Rule[] = [];
  const expand = (text: string, depth = 0): string =>
    text.replace(/\$\$|\$[({]([\w-]+)[)}]/g, (whole, name?: string) => {
      const value = name === undefined ? undefined : variables.get(name);
      return name === undefined ? "$" : value === undefined || depth > 5 ? whole : expand(value, depth + 1);
    });

  for (const line of makefile.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    const [, name, value] = /^(?:export\s+)?([\w-]+)\s*[:?]*=\s*(.*)$/.exec(line) ?? [];
    const [, heads, needs = "", inline] = /^([^\t#:=][^#:=]*)::?([^#;]*)(?:;(.*))?/.exec(line) ?? [];
    if (line.startsWith("\t")) for (const rule of current) rule.recipe.push(line);
    else if (name !== undefined) variables.set(name, value ?? "");
    else if (heads !== undefined) {
      current = expand(heads)
        .trim()
        .split(/\s+/)
        .map((head) => {
          const rule = rules.get(head) ?? { needs: [], recipe: [] };
          rule.needs.push(...expand(needs).trim().split(/\s+/));
          if (inline) rule.recipe.push(inline);
          return rules.set(head, rule) && rule;
        });
    }
  }

  const first = [...rules.keys()].find((target) => !target.startsWith("."));
  const wanted = new Set(targets.length > 0 ? targets : [first ?? ""]);
  for (const target of wanted) for (const need of rules.get(target)?.needs ?? []) wanted.add(need);
  const withRecipes = [...wanted].filter((target) => rules.get(target)?.recipe.length);
  const lines = withRecipes.flatMap((target) => rules.get(target)?.recipe ?? []);
  return {
    recipes: lines.map((line) => expand(line).replace(/^[\s@+-]+/, "")),
    unmarked: withRecipes.filter((target) => !rules.get(".PHONY")?.needs.includes(target)),
  };
}
