const quote = (value) => (/[\s"]/.test(String(value)) ? JSON.stringify(value) : value);

/** Writes lines of the form `TIME LEVEL message key=value`. */
export function createLog(stream) {
  return (level, message, fields = {}) => {
    const pairs = Object.entries(fields).map(([key, value]) => `${key}=${quote(value)}`);
    stream.write(`${[new Date().toISOString(), level.toUpperCase(), message, ...pairs].join(" ")}\n`);
  };
}
