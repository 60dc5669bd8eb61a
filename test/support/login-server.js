import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";

const HOSTS = ["platform.claude.com", "api.anthropic.com", "mcp-proxy.anthropic.com", "auth.openai.com", "chatgpt.com"];
const LIFE_SECONDS = 8 * 3600;

const jwt = (claims) =>
  [{ alg: "none" }, claims, "signature"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");

/** Tokens of one account. `serial` counts its renewals. */
function tokensOf(account, serial, seconds) {
  const auth = { chatgpt_account_id: account, chatgpt_user_id: account, chatgpt_plan_type: "plus" };
  const exp = Math.floor(Date.now() / 1000) + seconds;
  const token = jwt({
    sub: account,
    serial,
    exp,
    email: `${account}@example.invalid`,
    "https://api.openai.com/auth": auth,
  });
  return { access_token: token, id_token: token, refresh_token: `refresh-${account}-${serial}`, expires_in: seconds };
}

export const LOGIN_FILES = { claude: ".claude/.credentials.json", codex: ".codex/auth.json" };
const SCOPES = ["user:inference", "user:profile", "user:mcp_servers", "user:sessions:claude_code"];

/** The text of a client's login file, whose access token lasts for `seconds` more. */
export function loginText(client, { account = "owner", serial = 0, seconds = LIFE_SECONDS } = {}) {
  const { access_token, id_token, refresh_token } = tokensOf(account, serial, seconds);
  const expiresAt = Date.now() + seconds * 1000;
  return JSON.stringify(
    client === "claude"
      ? {
          claudeAiOauth: {
            accessToken: access_token,
            refreshToken: refresh_token,
            expiresAt,
            scopes: SCOPES,
            subscriptionType: "max",
          },
        }
      : {
          auth_mode: "chatgpt",
          OPENAI_API_KEY: null,
          tokens: { id_token, access_token, refresh_token, account_id: account },
          last_refresh: new Date().toISOString(),
        },
  );
}

function certificateIn(folder) {
  mkdirSync(folder, { recursive: true });
  const make = (name, ...more) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.pem`, ...more];
    execFileSync("openssl", args, { cwd: folder, stdio: "pipe" });
  };
  const names = `subjectAltName=${HOSTS.map((host) => `DNS:${host}`)}`;
  make("ca");
  make("site", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", names, "-addext", "basicConstraints=CA:FALSE");
  return { key: readFileSync(join(folder, "site.key")), cert: readFileSync(join(folder, "site.pem")) };
}

/**
 * Stands in for the providers of Claude Code and Codex, as an HTTPS proxy that answers every request itself. A refresh
 * token works once, and a renewal also revokes Claude's access token. Requests for the model go on to `modelPort`.
 * `folder` gets the certificates, and `requests`, with a line for each request. A file `revoked` in it ends the first
 * access token early.
 * @returns {Promise<Record<string, string>>} The variables that lead a client there.
 */
export async function startLoginServer(folder, modelPort) {
  const serials = {};
  const log = (line) => writeFileSync(join(folder, "requests"), `${line}\n`, { flag: "a" });

  async function answer(request, response) {
    const send = (status, body) => {
      log(`${status} ${request.headers.host}${request.url.split("?")[0]}`);
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    };
    if (request.url.endsWith("/oauth/token")) {
      const [, account, serial] = /refresh-([a-z]+)-(\d+)/.exec(await text(request)) ?? [];
      if (!account || Number(serial) !== (serials[account] ?? 0)) return send(400, { error: "invalid_grant" });
      serials[account] = Number(serial) + 1;
      const who = {
        account: { uuid: account, email_address: `${account}@example.invalid` },
        organization: { uuid: account },
      };
      return send(200, { ...tokensOf(account, serials[account], LIFE_SECONDS), scope: SCOPES.join(" "), ...who });
    }
    const claims = Buffer.from(request.headers.authorization?.split(".")[1] ?? "e30", "base64url");
    const { sub, serial, exp } = JSON.parse(claims.toString());
    const isRevoked = serial === 0 && existsSync(join(folder, "revoked"));
    const isReplaced = request.headers.host.endsWith("anthropic.com") && serial !== (serials[sub] ?? 0);
    if (!sub || isRevoked || isReplaced || exp * 1000 < Date.now())
      return send(401, { type: "error", error: { type: "authentication_error", message: "The token has expired." } });
    if (request.url.includes("/oauth/profile"))
      return send(200, {
        account: { uuid: sub, email: `${sub}@example.invalid` },
        organization: { uuid: sub, organization_type: "claude_max" },
      });
    if (request.url.includes("/accounts/check"))
      return send(200, {
        accounts: [
          { id: sub, workspace_backend_origin: "https://chatgpt.com", account_routing_override: "NO_CONSTRAINT" },
        ],
      });
    if (request.method !== "POST" || !/\/(messages|responses)(\?|$)/.test(request.url)) return send(404, {});
    const path = request.url.replace("/backend-api/codex", "/v1");
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request.pipe(forward({ host: "127.0.0.1", port: modelPort, path, method: "POST" }, relay));
  }

  const site = createSecureServer(certificateIn(folder), answer);
  // Codex then does without WebSockets.
  site.on("upgrade", (_request, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n"));
  const proxy = createServer().on("connect", (_request, socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    site.emit("connection", socket);
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  const ca = join(folder, "ca.pem");
  return { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NODE_EXTRA_CA_CERTS: ca, CODEX_CA_CERTIFICATE: ca };
}
