// The work of a view, kept on the node under the id in its link, so that a reload or a colleague finds it again.

import { attempt, complain, remember, request } from "./frame.js";
import { newId } from "./takeoff.js";

export class KeptWork {
  constructor(view) {
    Object.assign(this, { key: `symspot ${view}`, fields: {}, saving: Promise.resolve() });
  }

  /** Take up the work of a link, or else this tab's. Say whether `fields` are now another's. */
  async open({ id = this.id ?? sessionStorage[this.key] ?? newId() }) {
    remember(id);
    if (id === this.id) return false;
    const fields = await attempt("Opening…", () => request(`work/${id}`));
    if (fields) Object.assign(this, { fields, id: (sessionStorage[this.key] = id) });
    return Boolean(fields);
  }

  /** Change some fields. They reach the node in order. */
  keep(fields) {
    Object.assign(this.fields, fields);
    const path = `work/${this.id}`;
    this.saving = this.saving.then(() => request(path, fields)).catch((error) => complain(`Not saved: ${error.message}`));
  }
}
