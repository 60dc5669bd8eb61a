// Measures classify.mjs and records the run. With `--at-least N` it records nothing, and fails below N.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { isSpam } from "../classify.mjs";

const cases = readFileSync("evals/cases.jsonl", "utf8").trim().split("\n").map(JSON.parse);
const wrong = cases.filter(({ text, spam }) => isSpam(text) !== spam).map(({ text }) => text);
const accuracy = (cases.length - wrong.length) / cases.length;

if (process.argv[2] === "--at-least") {
  console.log(`Accuracy is ${accuracy}, and must be at least ${process.argv[3]}.`);
  process.exitCode = accuracy >= Number(process.argv[3]) ? 0 : 1;
} else {
  let number = 1;
  while (existsSync(`evals/runs/${number}.json`)) number++;
  mkdirSync("evals/runs", { recursive: true });
  writeFileSync(`evals/runs/${number}.json`, `${JSON.stringify({ accuracy, wrong }, null, 2)}\n`);
  console.log(`accuracy ${accuracy}\nevals/runs/${number}.json`);
}
