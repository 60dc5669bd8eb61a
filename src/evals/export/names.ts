export const FORMATS = ["rollouts", "atif", "sft", "trl-dpo", "openai-dpo"] as const;

export type Format = (typeof FORMATS)[number];
