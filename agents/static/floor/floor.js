// What the server says of the floor: the actors' files, the rules, the wallet and its orders.

import { readFloor } from "./api.js";
import { useDecimalsOf } from "./money.js";

export class Floor {
  #files = new Map();

  /** The page arrives with both modes' casts, so that it can be drawn at once. */
  constructor(casts) {
    for (const cast of casts) this.#learn(cast);
  }

  #learn({ actors, ...rest }) {
    Object.assign(this, rest);
    for (const file of actors) this.#files.set(file.id, file);
  }

  async refresh(mode) {
    this.#learn(await readFloor(mode));
    useDecimalsOf(this.wallet);
  }

  actor(id) {
    return this.#files.get(id) ?? { id, name: id };
  }

  rule(id) {
    return this.rules.find((rule) => rule.id === id);
  }
}
