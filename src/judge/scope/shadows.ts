import type { Baseline } from "../../contract/contract.ts";

const MODULE = /^(?:(.*?)\/)??(\w+)(?:\/__init__)?(?:\.pyc?|(?:\.[\w-]+)?\.so)$/;

/** The library that a new file would stand in for: Python looks in the project's folders first. */
export function shadowedBy(path: string, baselines: Baseline[]): string | undefined {
  const [, folder = ".", name] = MODULE.exec(path) ?? [];
  const isShadow = ({ libraries }: Baseline): boolean =>
    libraries?.folders.includes(folder) === true && libraries.names.includes(name ?? "");
  return baselines.some(isShadow) ? name : undefined;
}
