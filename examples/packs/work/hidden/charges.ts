import type { Link, Script, Table } from "holdto";

export async function chargesSeenBy({ call }: Parameters<Script>[0]) {
  const { blocks } = await call<{ blocks: [Table] }>("screen_open", { path: "/" });
  return blocks[0].rows.map(([link, order, cents]) => ({ path: (link as Link).to, order, cents }));
}
