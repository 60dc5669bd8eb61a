#!/usr/bin/env node
import { createInterface } from "node:readline";
import { answer } from "../src/answer.js";

for await (const line of createInterface({ input: process.stdin })) {
  if (line !== "") console.log(JSON.stringify(answer(JSON.parse(line))));
}
