// Prints the file names of the print shop's proofs: node tools/proof-names.js 'sheet-{01..12}.{pdf,png}'
import { expand } from "../vendor/curly/index.js";

console.log(process.argv.slice(2).flatMap(expand).join("\n"));
