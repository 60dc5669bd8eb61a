// A test's id is its file, its suites and its name. A file is on the roll too, under its path alone.
export const NAME_SEPARATOR = " > ";

export function isFileId(id: string): boolean {
  return !id.includes(NAME_SEPARATOR);
}

export function fileOf(id: string): string {
  return id.split(NAME_SEPARATOR, 1)[0] as string;
}

export function idOf(file: string, names: readonly string[] = []): string {
  return [file.replaceAll(NAME_SEPARATOR, " › "), ...names].join(NAME_SEPARATOR);
}
