const IMPORT = /(?:from|import|require)\s*\(?\s*["']([^"'\s]+)["']/g;

/**
 * The modules that a text seems to import, in comments and strings too. It is for where a parser cannot be used: inline
 * code in a shell script, a file with a syntax error, or the start of every test process, which must stay quick.
 */
export const scanImports = (text: string): string[] => Array.from(text.matchAll(IMPORT), ([, module = ""]) => module);
