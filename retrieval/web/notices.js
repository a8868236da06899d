// What the user must know about a count, and what can be done about it.

import { counted } from "./frame.js";

/** The crops of what was added and removed. A place that no longer has a hit is shown too, but cannot be decided. */
function sectionsOf(takeoff, { added, removed }) {
  const keyOf = ({ symbol, drawing, page, box }) => JSON.stringify([symbol, drawing, page, box]);
  const items = new Map(takeoff.items.map((item) => [keyOf(item), item]));
  const itemOf = ([symbol, drawing, page, box]) =>
    items.get(keyOf({ symbol, drawing, page, box })) ?? { symbol, drawing, page, box };
  return [
    { heading: "Added", items: added.map(itemOf) },
    { heading: "Removed", items: removed.map(itemOf) },
  ];
}

const inWords = ({ added, removed }) => `${added.length} added, ${removed.length} removed`;

function revisionNotice({ takeoff, review }, drawing) {
  const difference = takeoff.tally.revised[drawing];
  const stale = takeoff
    .standing()
    .filter((item) => item.stale && item.drawing === drawing && takeoff.verdict(item) !== null);
  const again = { heading: "Decided before the revision", items: stale };
  const show = () => {
    const changed = difference ? sectionsOf(takeoff, difference) : [];
    const rest = again.items.filter((item) => !changed.some(({ items }) => items.includes(item)));
    review.show("changes", [...changed, { ...again, items: rest }]);
  };
  const confirm = () =>
    takeoff.edit("Check a revision", [
      { path: ["checked", drawing], new: takeoff.tally.digests[drawing] },
      ...stale.map((item) => takeoff.deciding(item, takeoff.verdict(item))),
    ]);
  const facts = [
    difference && inWords(difference),
    stale.length && `${counted(stale.length, "decision")} to look at again`,
  ];
  return [`${drawing} was revised: ${facts.filter(Boolean).join("; ")}.`, { Show: show, Checked: confirm }];
}

/** Give `[text, actions by label]` for each. While one symbol is under review, the others' warnings wait. */
export function noticesOf(workspace) {
  const { takeoff, review, outcome } = workspace;
  const { document, tally, failure } = takeoff;
  const [searched, pages] = tally.progress;
  const clear = (label, paths) => () =>
    takeoff.edit(
      label,
      paths.map((path) => ({ path, new: null })),
    );
  const filters = [
    document.text && `with the text “${document.text}”`,
    document.under && `under “${document.under}”`,
  ].filter(Boolean);
  const revised = new Set([
    ...Object.keys(tally.revised),
    ...takeoff
      .standing()
      .filter((item) => item.stale)
      .map((item) => item.drawing),
  ]);
  const learned = outcome?.state.revision === takeoff.state.revision && outcome.learned;
  const unplaced = tally.unplaced.filter((id) => document.decisions[id]).map((id) => ["decisions", id]);
  const others = takeoff.symbols().filter(({ id }) => id !== (workspace.chosen ?? id));
  const warnings = tally.warnings.filter((warning) => !others.some(({ name }) => warning.startsWith(`${name}: `)));
  return [
    document.deleted &&
      tally.kept_days && [`This take-off is deleted, and is erased after ${tally.kept_days} days with no change.`],
    failure && [
      `The count failed${tally.revision ? ", and this is the last one" : ""}: ${failure.message}`,
      { "Try again": () => takeoff.countAgain() },
    ],
    searched < pages && [`The count is not complete: ${searched} of ${counted(pages, "page")} are searched.`],
    filters.length && [
      `Only hits ${filters.join(" and ")} are counted.`,
      { "Count all": clear("Clear the filters", [["text"], ["under"]]) },
    ],
    learned && [`Learned: ${inWords(learned)}.`, { Show: () => review.show("changes", sectionsOf(takeoff, learned)) }],
    ...[...revised].map((drawing) => revisionNotice(workspace, drawing)),
    unplaced.length && [
      `No hit is left for ${counted(unplaced.length, "decision")}.`,
      { Forget: clear("Forget decisions", unplaced) },
    ],
    ...[...new Set([...(outcome?.warnings ?? []), ...warnings])].map((warning) => [warning]),
  ].filter(Boolean);
}
