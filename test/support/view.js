import { until } from "./project.js";

/** Starts `holdto view` in project `p`. `ask` gives a route's status and its JSON; with a `body` it posts. */
export async function view(p) {
  const { seen } = p.spawn(["view"]);
  await until(() => seen.stdout.includes("\n"));
  const url = seen.stdout.trim();
  const [origin, owner] = url.split("/#token=");
  async function ask(path, { body, token = owner, headers } = {}) {
    const response = await fetch(`${origin}/api/v1${path}`, {
      headers: { authorization: `Bearer ${token}`, ...headers },
      ...(body !== undefined && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) }),
    });
    return { status: response.status, json: await response.json() };
  }
  return { url, origin, ask, token: owner };
}
