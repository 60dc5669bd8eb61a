import type { Milestone } from "../../contract/schema.ts";
import type { RunState } from "./state.ts";

export type MilestoneView = Milestone & { status: "pending" | "active" | "met" };

/** A milestone that was met is so no longer once the last attempt has broken it, or one before it. */
export function milestonesOf({ frozen, origin, reached, scored }: RunState): MilestoneView[] {
  const { milestones } = frozen ?? origin.sketch;
  const unmet = scored.at(-1)?.verdict.checks.filter(({ outcome }) => outcome === "unmet") ?? [];
  const broken = milestones.findIndex(({ proofs }) => unmet.some(({ name }) => proofs.includes(name)));
  const met = broken < 0 ? reached.milestones : Math.min(broken, reached.milestones);
  return milestones.map((milestone, index) => ({
    ...milestone,
    status: index < met ? "met" : index === met && frozen ? "active" : "pending",
  }));
}

/** The one to work on: the first that is not met, or else the last. */
export function activeMilestone(state: RunState): MilestoneView | undefined {
  const all = milestonesOf(state);
  return all.find(({ status }) => status !== "met") ?? all.at(-1);
}
