/** The shell commands that an agent may run unasked while its client's permission checks are on. */
export const AGENT_COMMANDS = ["next", "score", "status", "diff", "ask", "give-up"].map((verb) => `holdto ${verb}`);
