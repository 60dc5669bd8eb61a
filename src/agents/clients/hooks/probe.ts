import type { ClientName } from "./dialects.ts";

const PROMPT = "Say nothing.";

/** How to start a client just far enough to fire its first hook: with the user's own trust, and `url` for its model. */
export function probeLaunch(client: ClientName, url: string): { args: string[]; env: Record<string, string> } {
  switch (client) {
    case "claude":
      return {
        args: ["--print", "--no-session-persistence", "--strict-mcp-config", "--tools=", PROMPT],
        env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "none" },
      };
    case "codex": {
      const provider = `model_providers.holdto={name="holdto",base_url="${url}",wire_api="responses"}`;
      const settings = ["--config", provider, "--config", 'model_provider="holdto"'];
      return { args: ["exec", "--ephemeral", "--skip-git-repo-check", ...settings, PROMPT], env: {} };
    }
    case "gemini":
      return { args: ["--prompt", PROMPT], env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none" } };
  }
}
