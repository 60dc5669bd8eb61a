import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { howToAllow, howToInstall } from "../../src/sandbox/bwrap/advice.ts";
import { CHECK, runFoldersOf, smallProject } from "../stress/support.js";

test.each([
  ["ID=ubuntu\nID_LIKE=debian", "sudo apt-get install bubblewrap"],
  ['ID="rocky"\nID_LIKE="rhel centos fedora"', "sudo dnf install bubblewrap"],
  ["ID=manjaro\nID_LIKE=arch", "sudo pacman -S bubblewrap"],
  ['ID="opensuse-tumbleweed"', "sudo zypper install bubblewrap"],
  ["VERSION_ID=arch\nID=alpine", "sudo apk add bubblewrap"],
  [undefined, 'package "bubblewrap"'],
])("a missing bubblewrap on %j: %s", (release, advice) => {
  expect(howToInstall(() => release, false)).toContain(advice);
});

const APPARMOR = { "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n" };

test.each([
  [APPARMOR, /"\/opt\/bwrap" flags=\(unconfined\) { userns, }.*sudo apparmor_parser -r/s],
  [{ ...APPARMOR, "/.dockerenv": "" }, /docker run .*seccomp=unconfined.*systempaths=unconfined/],
  [{ "/run/.containerenv": "" }, /podman run .*unmask=ALL/],
  [{ "/proc/sys/kernel/unprivileged_userns_clone": "0\n" }, /kernel.unprivileged_userns_clone=1.*sudo sysctl/s],
  [{ ...APPARMOR, "/proc/sys/user/max_user_namespaces": "0\n" }, /user.max_user_namespaces=15000/],
  [{}, /a kernel that allows user namespaces/],
])("a bubblewrap that does not start, with %j", (files, advice) => {
  expect(howToAllow("/opt/bwrap", (path) => files[path], false)).toMatch(advice);
});

test("with no sandbox nothing is run or created, until --sandbox none asks for it", async () => {
  const p = smallProject();
  const bin = join(p.root, "bin");
  mkdirSync(bin);
  for (const name of ["git", "sh", "grep"]) symlinkSync(p.sh(`command -v ${name}`).trim(), join(bin, name));
  p.env.PATH = bin;
  const mark = join(p.root, "launched");
  const agent = ["--agent-cmd", `: >${mark}; echo yes >answer`];
  const run = ["run", "Say yes", ...CHECK, ...agent];
  for (const args of [run, ["eval", "../quick", ...agent], ["start", "Say yes", ...CHECK]]) {
    const { code, stderr } = await p.holdto(...args);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/not installed.*Install.*bubblewrap.*--sandbox none/s)]);
  }
  expect([existsSync(mark), runFoldersOf(p), await p.json("list"), await p.json("jobs")]).toEqual([false, [], [], []]);
  expect([(await p.holdto(...run, "--sandbox", "none")).code, existsSync(mark)]).toEqual([0, true]);
});
