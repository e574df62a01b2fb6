// The few strokes from which everything on the floor is drawn, one canvas pixel to an art pixel.

export const INK = "#241b35";
export const SHADOW = "#1c123338";
export const GOLD = "#ffc857";
export const PAPER = "#fff6e0";

/** The colour moved towards warm light (amount > 0) or cool shade (amount < 0). */
export function tint(colour, amount) {
  const towards = amount > 0 ? [255, 248, 225] : [30, 18, 58];
  const channels = towards.map((target, index) => {
    const value = Number.parseInt(colour.slice(1 + index * 2, 3 + index * 2), 16);
    return Math.round(value + (target - value) * Math.abs(amount));
  });
  return `#${channels.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/** A number in [0, 1) fixed by a position, so that grain and clutter never flicker. */
export function grain(x, y) {
  const wave = Math.sin(x * 127.1 + y * 311.7) * 43758.5453;
  return wave - Math.floor(wave);
}

export function pick(choices, x, y) {
  return choices[Math.floor(grain(x, y) * choices.length)];
}

export class Pen {
  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
  }

  static sheet(width, height) {
    return new Pen(Object.assign(document.createElement("canvas"), { width, height }));
  }

  rect(colour, x, y, width = 1, height = 1) {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
  }

  /** An outlined block, lit from above. */
  box(colour, x, y, width, height) {
    this.rect(INK, x, y - 1, width, height + 2);
    this.rect(INK, x - 1, y, width + 2, height);
    this.rect(colour, x, y, width, height);
    this.rect(tint(colour, 0.3), x, y, width, 1);
    this.rect(tint(colour, -0.25), x, y + height - 1, width, 1);
  }

  oval(colour, x, y, across, down) {
    for (let row = -down; row < down; row += 1) {
      const half = Math.round(across * Math.sqrt(1 - ((row + 0.5) / down) ** 2));
      this.rect(colour, x - half, y + row, half * 2, 1);
    }
  }

  /** Draws a table of letters, one row a line; a letter that the palette lacks is left clear. */
  sprite(table, palette, x, y) {
    for (const [down, row] of table.trim().split(/\s+/).entries()) {
      for (const [across, letter] of [...row].entries()) {
        if (palette[letter]) this.rect(palette[letter], x + across, y + down);
      }
    }
  }

  /** The same, with a line of ink around it. */
  figure(table, palette, x, y) {
    const ink = Object.fromEntries(Object.keys(palette).map((letter) => [letter, INK]));
    for (const [across, down] of AROUND) this.sprite(table, ink, x + across, y + down);
    this.sprite(table, palette, x, y);
  }

  stamp(sheet, x = 0, y = 0) {
    this.context.drawImage(sheet.canvas, x, y);
  }

  /** A copy of this sheet with a line of ink around whatever is on it. */
  outlined() {
    const { width, height } = this.canvas;
    const copy = Pen.sheet(width, height);
    for (const [across, down] of AROUND) copy.stamp(this, across, down);
    copy.context.globalCompositeOperation = "source-in";
    copy.rect(INK, 0, 0, width, height);
    copy.context.globalCompositeOperation = "source-over";
    copy.stamp(this);
    return copy;
  }

  /** Lamplight, in steps rather than a gradient. */
  glow(colour, x, y, across, down) {
    for (const size of [1, 0.75, 0.5]) {
      this.oval(`${colour}16`, x, y, Math.round(across * size), Math.round(down * size));
    }
  }
}

const AROUND = [
  [-1, 0],
  [1, 0],
  [0, -1],
  [0, 1],
];
