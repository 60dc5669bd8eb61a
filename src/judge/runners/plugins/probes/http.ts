import { request } from "node:http";
import { type Finding, met, unmet } from "./job.ts";

const ANSWER_MS = 10_000;
const NOWHERE = "/no-such-route-7c1e";
const JSON_TYPE = { "content-type": "application/json" };

/** The status. The path is sent as it is, however malformed. */
function ask(url: string, method: string, path: string, body?: string): Promise<number> {
  return new Promise((resolve, reject) => {
    const options = {
      method,
      path,
      agent: false,
      signal: AbortSignal.timeout(ANSWER_MS),
      headers: body ? JSON_TYPE : {},
    };
    request(url, options, (response) => {
      resolve(response.statusCode ?? 0);
      response.destroy();
    })
      .on("error", ({ name, message }) => {
        const why = name === "AbortError" ? `within ${ANSWER_MS / 1000} s` : `(${message})`;
        reject(new Error(`${method} ${path}${body ? ` with the body ${body}` : ""} got no answer ${why}`));
      })
      .end(body);
  });
}

export async function boots(url: string): Promise<Finding> {
  const status = await ask(url, "GET", "/");
  return (status < 500 ? met : unmet)(`GET / answers with status ${status}`);
}

/** `paths` are routes that the goal names. Of the others, nothing is known but that they must not break the server. */
export async function rejectsBadInput(url: string, paths: string[]): Promise<Finding> {
  const trials: [method: string, path: string, body: string | undefined, mustRefuse: boolean][] = [
    ["GET", NOWHERE, undefined, true],
    ["GET", "/%E0%A4%A", undefined, true],
    ["POST", NOWHERE, '{"cut', true],
    ["POST", "/", '{"cut', false],
    ...paths.flatMap((path): typeof trials => [
      ["POST", path, '{"cut', true],
      ["POST", path, "null", false],
    ]),
  ];
  for (const [method, path, body, mustRefuse] of trials) {
    const status = await ask(url, method, path, body);
    const isWrong = (status >= 500 && status !== 501) || (mustRefuse && status < 400);
    if (isWrong)
      return unmet(`${method} ${path}${body ? ` with the body ${body}` : ""} got status ${status}, not a 4xx`);
  }
  const after = await boots(url);
  return after.met ? met(`${trials.length} bad requests are refused, and the server lives on`) : after;
}
