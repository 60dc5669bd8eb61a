import { claude } from "./claude/client.ts";
import type { Client } from "./client.ts";
import { codex } from "./codex/client.ts";
import { gemini } from "./gemini/client.ts";
import type { ClientName } from "./hooks/dialects.ts";

export const CLIENTS: Record<ClientName, Client> = { claude, codex, gemini };
export const clients: readonly Client[] = Object.values(CLIENTS);
