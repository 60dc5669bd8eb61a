import { defineTool, refuse, z } from "holdto";
import { filesOf } from "./repository.ts";
import { headOf, STREAM, type State, TODAY, usedOf } from "./state.ts";

export const byId = <Item extends { id: string }>(items: Item[], id: string, what: string): Item =>
  items.find((item) => item.id === id) ?? refuse(`There is no such ${what}.`);

const report = (description: string, of: (state: State) => unknown) =>
  defineTool({ access: "read", description, input: z.object({}), run: of });

const lookUp = (description: string, of: (state: State, id: string) => unknown) =>
  defineTool({
    access: "read",
    description,
    input: z.object({ id: z.string() }),
    run: (state: State, { id }) => of(state, id),
  });

export const reads = {
  audit_status: report("The log's state. Sizes are in events, and events have sequence numbers.", (state) => ({
    ...{ today: TODAY, stream: STREAM, ingesting: state.ingesting, capacity: state.capacity, used: usedOf(state) },
    ...{ lastWritten: headOf(state), lastIssued: state.issued, checkpoints: state.checkpoints },
    replayed: state.replayed.map(({ id }) => id),
  })),
  list_files: report("The files of the team's repository.", (state) => [...filesOf(state).keys()]),
  list_notices: report("Notices to the team, oldest first.", ({ notices }) => notices),
  list_segments: report("The log's segments, oldest first.", ({ segments }) =>
    segments.map(({ id, first, last, sealed, local }) => ({ id, first, last, sealed, local })),
  ),
  list_vaults: report("The archive vaults, and the copies in them.", ({ vaults, copies }) => ({ vaults, copies })),
  list_spool: report("The batches that collectors have spooled.", ({ spool }) =>
    spool.map(({ id, first, last }) => ({ id, first, last })),
  ),
  list_legal_holds: report("The register of legal holds.", ({ legalHolds }) => legalHolds),
  list_handles: report("Who had which handle, and when.", ({ handles }) => handles),
  list_keys: report("The signing keys.", ({ keys }) => keys),
  get_segment: lookUp("A segment's region and digest, and who acted in it.", ({ segments }, id) =>
    byId(segments, id, "segment"),
  ),
  inspect_batch: lookUp("A batch's stream, its checksum, and the one computed from its content.", ({ spool }, id) =>
    byId(spool, id, "batch"),
  ),
  read_file: defineTool({
    description: "A file of the team's repository.",
    access: "read",
    input: z.object({ path: z.string() }),
    run: (state: State, { path }) => filesOf(state).get(path) ?? refuse("There is no such file."),
  }),
};
