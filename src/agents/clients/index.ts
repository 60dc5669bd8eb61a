import { claude } from "./claude/client.ts";
import type { Client } from "./client.ts";
import { codex } from "./codex/client.ts";
import { gemini } from "./gemini/client.ts";

export const clients: readonly Client[] = [claude, codex, gemini];
