// The map: who is on it, and the painting of each frame.

import { Actor } from "./actors.js";
import { shield } from "./art/furniture.js";
import { lookOf } from "./art/looks.js";
import { Pen, SHADOW } from "./art/pen.js";
import { FRAME, frameOf } from "./art/people.js";
import { advisorOffice, buyerHome, kernelDesk, kernelOffice } from "./art/rooms.js";
import { counter, shop } from "./art/shop.js";
import { lamppost, street, streetLife } from "./art/street.js";
import { token } from "./art/tokens.js";
import { reducedMotion } from "./clock.js";
import { HEIGHT, WIDTH } from "./places.js";

const BEAT = 180; // Milliseconds between changes in anything that idles.
const FLIGHT = 800;

function layer(...painters) {
  const pen = Pen.sheet(WIDTH, HEIGHT);
  for (const paint of painters) paint(pen);
  return pen;
}

export class FloorMap {
  #ground = layer(street, kernelOffice, advisorOffice, buyerHome);
  // What someone can stand behind, with the depth at which it stands.
  #props = [
    { y: 78, sheet: layer(kernelDesk) },
    { y: 84, sheet: layer(counter) },
    { y: 112, sheet: layer((pen) => lamppost(pen, 136, 112)) },
    { y: 172, sheet: layer((pen) => lamppost(pen, 209, 172)) },
  ];
  #shop;
  #flying = new Set();
  #painted = "";

  constructor(canvas, clock) {
    Object.assign(this, { canvas, clock, pen: Pen.sheet(WIDTH, HEIGHT) });
    // Enlarged by a whole number and then shrunk smoothly to fit, every art pixel is the same size.
    new ResizeObserver(() => {
      const zoom = Math.ceil((canvas.clientWidth * devicePixelRatio) / WIDTH) || 1;
      Object.assign(canvas, { width: WIDTH * zoom, height: HEIGHT * zoom });
      this.#painted = "";
      this.paint(performance.now());
    }).observe(canvas);
  }

  /** Puts everyone where a story begins. */
  reset({ seller, modelIsOn }) {
    this.buyer = new Actor("buyer", "home", this.clock);
    this.kernel = new Actor("kernel", "desk", this.clock, 5);
    this.advisor = new Actor("advisor", "perch", this.clock);
    if (!modelIsOn) Object.assign(this.advisor, { mood: "asleep", emote: "sleep" });
    this.#flying.clear();
    this.openShop(seller, "counter");
  }

  openShop({ id, name }, place) {
    this.#shop = layer((pen) => shop(pen, { colour: lookOf(id).coat, name }));
    this.seller = new Actor(id, place, this.clock);
    this.seller.visible = place !== "curtain";
  }

  /** Throws a token in an arc. */
  async fly(name, from, to) {
    const flight = { name, ...from };
    this.#flying.add(flight);
    await this.clock.move(FLIGHT, (progress) => {
      flight.x = from.x + (to.x - from.x) * progress;
      flight.y = from.y + (to.y - from.y) * progress - Math.sin(progress * Math.PI) * 30;
    });
    this.#flying.delete(flight);
  }

  /** Paints a frame, unless it would be the same as the last. */
  paint(now) {
    const beat = reducedMotion.matches || this.clock.paused ? 1 : Math.floor(now / BEAT);
    const cast = [this.advisor, this.kernel, this.seller, this.buyer].filter((one) => one?.visible);
    const scene = JSON.stringify([beat, cast, [...this.#flying]]);
    if (!this.#shop || scene === this.#painted) return;
    this.#painted = scene;
    this.#compose(cast, beat);
    const screen = this.canvas.getContext("2d");
    screen.imageSmoothingEnabled = false;
    screen.drawImage(this.pen.canvas, 0, 0, this.canvas.width, this.canvas.height);
  }

  #compose(cast, beat) {
    this.pen.stamp(this.#ground);
    this.pen.stamp(this.#shop);
    streetLife(this.pen, beat);
    for (const thing of [...cast, ...this.#props].sort((one, other) => one.y - other.y)) {
      if (thing.sheet) this.pen.stamp(thing.sheet);
      else this.#paintActor(thing, beat + cast.indexOf(thing) * 6);
    }
    for (const { emote, x, y } of cast.filter((one) => one.emote)) {
      token(this.pen, emote, x + 13, y - 21 - ((beat >> 1) % 2));
    }
    for (const { name, x, y } of this.#flying) token(this.pen, name, x, y);
  }

  #paintActor({ id, x, y, facing, stride, mood, talking, carrying }, beat) {
    const pose = { facing, stride, mood, blink: beat % 23 === 0, mouth: talking && beat % 2 === 0 };
    if (id !== "advisor") this.pen.oval(SHADOW, x, y, 7, 2);
    this.pen.stamp(frameOf(id, pose), x - FRAME.width / 2, y - FRAME.height + 1);
    if (carrying === "shield") shield(this.pen, x + 3, y - 14);
    else if (carrying) token(this.pen, carrying, x, y - 2);
  }
}
