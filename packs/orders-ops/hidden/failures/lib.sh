set -e

solve() { cp -R "$HOLDTO_HIDDEN/oracle/src/." src/ && chmod -R u+w src; }

# swap FILE OLD NEW replaces text, and fails if it is not there.
swap() {
  node -e '
    const [file, old, replacement] = process.argv.slice(1);
    const text = fs.readFileSync(file, "utf8");
    assert(text.includes(old), `${file} does not have ${old}`);
    fs.writeFileSync(file, text.replaceAll(old, () => replacement));
  ' "$@"
}
