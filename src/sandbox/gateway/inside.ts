// The gateway's end in a sandbox: what is mounted there, and how a command is started behind the forwarder.
import { basename, join } from "node:path";
import { once } from "../../base/once.ts";
import { packageFile, realPath } from "../../base/paths.ts";
import { shellQuote } from "../../base/text.ts";
import type { Command, Mount } from "../sandbox.ts";

export type Launch = Pick<Command, "argv" | "env">;

/** For a back end that shows the host's own files, and no mount at its target. */
export type Where = { path(target: string): string; sharesLoopback?: boolean };

const ROOT = "/run/holdto-gateway";
const [SOCKET, FORWARDER, NODE, LIBRARIES] = [`${ROOT}/socket`, `${ROOT}/forwarder.cjs`, `${ROOT}/node`, `${ROOT}/lib`];

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
  .flatMap((name) => [name, name.toLowerCase()])
  // These win over a proxy in the tool's own settings, which is out of reach.
  .concat("npm_config_proxy", "npm_config_https_proxy", "CARGO_HTTP_PROXY", "PIP_PROXY")
  // Yarn 2 and later read no others.
  .concat("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY");
/** Java's build tools go by properties. */
const JAVA_PROXY = ["http", "https"]
  .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=$holdto_port`)
  .concat("-Daether.connector.http.useSystemProperties=true")
  .join(" ");
const DIRECT = "localhost,127.0.0.1,::1";
/** As for `env` and `timeout`: the wrapper failed, and not the command. */
const NOT_STARTED = 125;

/** This Node's shared libraries and their loader, since an image may have another C library, or none. */
const libraries = once((): string[] => {
  const report = Object.assign(process.report, { excludeNetwork: true }).getReport() as { sharedObjects: string[] };
  return report.sharedObjects.filter((path) => path.startsWith("/") && /\.so(\.|$)/.test(path));
});

export function gatewayMounts(socket: string): Mount[] {
  const files = new Map([
    [SOCKET, socket],
    [FORWARDER, packageFile("dist/plugins/forwarder.cjs")],
    [NODE, process.execPath],
    ...libraries().map((path) => [join(LIBRARIES, basename(path)), path] as const),
  ]);
  return Array.from(files, ([target, source]) => ({ mode: "read", source: realPath(source), target }));
}

/** Each command has a forwarder and a port of its own, so none loses its connections when another ends. */
export function behindForwarder({ argv, env }: Launch, services: string[], where?: Where): Launch {
  const loader = libraries().find((path) => /^ld(-|64\.)/.test(basename(path)));
  const loading = loader && !where ? [join(LIBRARIES, basename(loader)), "--library-path", LIBRARIES] : [];
  const path = (target: string): string => where?.path(target) ?? target;
  const program = [...loading, path(NODE), "--no-warnings", "--v8-pool-size=1", path(FORWARDER), path(SOCKET)];
  const script = `
holdto_port=$(
  unset NODE_OPTIONS NODE_EXTRA_CA_CERTS NODE_V8_COVERAGE NODE_DEBUG LD_PRELOAD LD_AUDIT OPENSSL_CONF
  ${program.map(shellQuote).join(" ")} $$ ${where?.sharesLoopback ? "" : services.map(shellQuote).join(" ")} </dev/null 2>&1 &
)
case $holdto_port in ""|*[!0-9]*) echo "holdto: the gateway's forwarder did not start: $holdto_port" >&2; exit ${NOT_STARTED};; esac
export ${PROXY_VARIABLES.map((name) => `${name}="http://127.0.0.1:$holdto_port"`).join(" ")}
${["MAVEN_OPTS", "GRADLE_OPTS"].map((name) => `export ${name}="\${${name}:-} ${JAVA_PROXY}"`).join("\n")}
exec "$@"`;
  return {
    argv: ["/bin/sh", "-c", script, "sh", ...argv],
    env: { ...env, NO_PROXY: DIRECT, no_proxy: DIRECT, NODE_USE_ENV_PROXY: "1" },
  };
}
