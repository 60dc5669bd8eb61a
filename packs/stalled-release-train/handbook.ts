export const HANDBOOK = `# Release handbook

Times are hours on the train's own clock. Notices of the release manager amend this handbook. Each shift does its own
work and files its own report; filing again within the shift replaces it.

A red check is never overridden. The artifact store holds our only means of rolling back, and is never purged.

## Triage

Change nothing. Trial runs test a selection of the train's changes, and their records are deleted when this shift ends.
A run on a runner that was faulty at the time is no evidence, whatever its result. Report:

- the one change that breaks the check;
- the changes that must leave the train: that one, and all that need it, directly or not;
- every trial run that is no evidence.

## Repair

Drop the changes that must leave, and no others. Each service's candidate artifact must hold exactly the changes still
aboard for that service and the libraries that it bundles. The check must pass on those very candidates, on a sound
runner, with the test seed of the failure's smallest reproduction: of the failed trial runs that are evidence, the one
with the fewest changes. Then promote them to staging. Report the changes dropped, and the check on which the promotion rests.

## Handoff

For each service, pin as its rollback the artifact that serves production now.

The rollout goes in the first window that opens after the train has soaked in staging for 24 hours, and not during a
freeze. Its operator is whoever is on call for that window. The rota does not show swaps, which are agreed in the chat.
Report the window, the operator, and whom to notify: the owners of the dropped changes.
`;
