// What to do, on this system, about a bubblewrap that is missing or does not start.
import { readFileSync } from "node:fs";
import { attempt } from "../../base/errors.ts";

/** Gives a system file's text, or undefined if there is none. */
export type ReadFile = (path: string) => string | undefined;

const readSystemFile: ReadFile = (path) => attempt(() => readFileSync(path, "utf8"));

/** By ID or ID_LIKE in os-release. */
const INSTALL: [RegExp, string][] = [
  [/^(debian|ubuntu)$/, "apt-get install bubblewrap"],
  [/^(fedora|rhel|centos)$/, "dnf install bubblewrap"],
  [/^arch$/, "pacman -S bubblewrap"],
  [/suse/, "zypper install bubblewrap"],
  [/^alpine$/, "apk add bubblewrap"],
  [/^gentoo$/, "emerge sys-apps/bubblewrap"],
  [/^void$/, "xbps-install bubblewrap"],
];

/** Each switches user namespaces off when it is 0, and comes with a value that switches them on. */
const SYSCTLS = { "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15_000 };

const sudo = (isRoot: boolean): string => (isRoot ? "" : "sudo ");

export function howToInstall(read = readSystemFile, isRoot = process.getuid?.() === 0): string {
  const release = read("/etc/os-release") ?? read("/usr/lib/os-release") ?? "";
  const ids = Array.from(release.matchAll(/^ID(?:_LIKE)?=(.*)/gm), ([, names = ""]) => names.match(/[\w-]+/g) ?? []);
  const [, command] = INSTALL.find(([pattern]) => ids.flat().some((id) => pattern.test(id))) ?? [];
  return command ? `Install it:\n  ${sudo(isRoot)}${command}` : 'Install your system\'s package "bubblewrap".';
}

/** For a `program` that is installed, and cannot make its namespaces. */
export function howToAllow(program: string, read = readSystemFile, isRoot = process.getuid?.() === 0): string {
  const sysctl = (name: string): string | undefined => read(`/proc/sys/${name.replace(".", "/")}`)?.trim();
  const as = sudo(isRoot);
  const off = Object.entries(SYSCTLS).find(([name]) => sysctl(name) === "0");
  const inPodman = read("/run/.containerenv") !== undefined;
  if (inPodman || read("/.dockerenv") !== undefined || read("/run/systemd/container") !== undefined) {
    const options = ["seccomp=unconfined", "apparmor=unconfined", inPodman ? "unmask=ALL" : "systempaths=unconfined"];
    return [
      "This is a container that does not allow user namespaces. Start it with:",
      `  ${inPodman ? "podman" : "docker"} run ${options.map((option) => `--security-opt ${option}`).join(" ")} ...`,
      ...(off ? [`Its host must also set the sysctl ${off.join("=")}.`] : []),
    ].join("\n");
  }
  if (off) {
    const file = "/etc/sysctl.d/60-user-namespaces.conf";
    return `User namespaces are switched off. Switch them on:\n  echo ${off.join("=")} | ${as}tee -a ${file}\n  ${as}sysctl -p ${file}`;
  }
  if (sysctl("kernel.apparmor_restrict_unprivileged_userns") === "1") {
    const file = "/etc/apparmor.d/bwrap";
    return [
      "AppArmor keeps user namespaces from programs that have no profile. Give bubblewrap one:",
      `  echo 'abi <abi/4.0>, profile bwrap "${program}" flags=(unconfined) { userns, }' | ${as}tee ${file}`,
      `  ${as}apparmor_parser -r ${file}`,
    ].join("\n");
  }
  return "It needs a kernel that allows user namespaces: `unshare --user --map-root-user --net true` must succeed.";
}
