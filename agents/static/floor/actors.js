// Someone on the floor: where they stand, which way they face and how they feel.

import { route, spotOf } from "./places.js";

const STRIDE = 7; // Pixels to one beat of the walk.

function heading(across, down) {
  if (Math.abs(across) > Math.abs(down)) return across > 0 ? "right" : "left";
  return down > 0 ? "down" : "up";
}

export class Actor {
  /** `pace` is in milliseconds a pixel. */
  constructor(id, place, clock, pace = 7) {
    const { x, y } = spotOf(place);
    Object.assign(this, { id, place, clock, pace, x, y });
    Object.assign(this, { facing: "down", stride: 0, visible: true, talking: false });
  }

  async walk(to, facing = "down") {
    let covered = 0;
    for (const place of route(this.place, to)) {
      const { x, y } = this;
      const [across, down] = [spotOf(place).x - x, spotOf(place).y - y];
      const distance = Math.hypot(across, down);
      this.facing = heading(across, down);
      await this.clock.move(distance * this.pace, (progress) => {
        this.x = Math.round(x + across * progress);
        this.y = Math.round(y + down * progress);
        this.stride = Math.floor((covered + distance * progress) / STRIDE) % 4;
      });
      covered += distance;
    }
    Object.assign(this, { place: to, facing, stride: 0 });
  }
}
