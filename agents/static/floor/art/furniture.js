// Floors, walls and the furniture that more than one room has.

import { letter } from "./lettering.js";
import { GOLD, grain, INK, PAPER, pick, SHADOW, tint } from "./pen.js";

export const WOOD = "#a8683f";
export const DARK_WOOD = "#6e4034";
export const STEEL = "#8f9bb8";
export const WALL_TOP = "#4a3d63";
const WALL_HEIGHT = 34;
const SPINES = ["#d9564f", "#e9a23b", "#4f9d7a", "#4d7fc4", "#9a6ac2", "#f0dfb8"];

export function planks(pen, colour, { x, y, width, height }) {
  for (let top = y; top < y + height; top += 6) {
    const depth = Math.min(6, y + height - top);
    for (let left = x - Math.floor(grain(x, top) * 26); left < x + width; left += 26) {
      const from = Math.max(x, left);
      const length = Math.min(left + 26, x + width) - from;
      pen.rect(tint(colour, -0.2), from, top, length, depth);
      pen.rect(tint(colour, grain(left, top) * 0.16 - 0.07), from, top, length - 1, depth - 1);
      if (length > 16) pen.rect(tint(colour, -0.1), from + pick([3, 7, 10], top, left), top + 2, 5);
    }
  }
}

export function tiles(pen, colours, { x, y, width, height }) {
  for (let row = 0; row * 8 < height; row += 1) {
    for (let column = 0; column * 10 < width; column += 1) {
      const colour = tint(colours[(row + column) % 2], grain(row, column) * 0.06);
      const across = Math.min(10, width - column * 10);
      pen.rect(colour, x + column * 10, y + row * 8, across, Math.min(8, height - row * 8));
      pen.rect(tint(colour, 0.12), x + column * 10, y + row * 8, across);
    }
  }
}

/** The papered back wall of a room, its shadow, and the tops of all four walls. */
export function walls(pen, paper, { x, y, width, height }) {
  pen.rect(paper, x, y, width, WALL_HEIGHT);
  for (let left = x + 2; left < x + width - 3; left += 8) {
    pen.rect(tint(paper, 0.08), left, y, 4, WALL_HEIGHT);
  }
  pen.rect(tint(paper, -0.3), x, y + WALL_HEIGHT - 9, width, 9);
  pen.rect(tint(paper, 0.3), x, y + WALL_HEIGHT - 10, width);
  for (let left = x + 6; left < x + width; left += 12) {
    pen.rect(tint(paper, -0.42), left, y + WALL_HEIGHT - 8, 1, 6);
  }
  pen.rect(tint(paper, -0.6), x, y + WALL_HEIGHT - 1, width);
  pen.rect(SHADOW, x, y, width, 2);
  pen.rect(SHADOW, x, y + WALL_HEIGHT, width, 3);
  pen.rect(SHADOW, x, y + WALL_HEIGHT, 3, height - WALL_HEIGHT);
  for (const [left, top, across, down] of [
    [x - 4, y - 4, 4, height + 8],
    [x + width, y - 4, 4, height + 8],
    [x - 3, y - 4, width + 6, 4],
    [x - 3, y + height, width + 6, 4],
  ]) {
    pen.rect(INK, left, top, across, down);
    pen.rect(WALL_TOP, left + 1, top + 1, across - 2, down - 2);
  }
}

export function sign(pen, text, colour, x, y, width) {
  pen.rect(SHADOW, x - width / 2, y + 2, width + 2, 10);
  pen.box(colour, x - width / 2, y, width, 9);
  letter(pen, text, PAPER, x, y + 2);
}

export function rug(pen, colour, trim, x, y, width, height) {
  for (let top = y + 1; top < y + height; top += 2) pen.rect(PAPER, x - 2, top, width + 4);
  for (const [inset, band] of [tint(colour, -0.25), colour, trim, colour].entries()) {
    pen.rect(band, x + inset, y + inset, width - inset * 2, height - inset * 2);
  }
  for (let top = y + 6; top < y + height - 7; top += 6) {
    for (let left = x + 7 + ((top - y) % 12) / 2; left < x + width - 8; left += 6) {
      pen.sprite(".d. d.d .d.", { d: tint(colour, 0.16) }, left, top);
    }
  }
}

export function casement(pen, x, y, curtain) {
  pen.box(PAPER, x, y, 22, 17);
  for (const [band, sky] of ["#6a6fd0", "#9a7fd1", "#e592b0", "#ffb98a", "#ffdc9a"].entries()) {
    pen.rect(sky, x + 1, y + 1 + band * 3, 20, 3);
  }
  for (let left = 0; left < 20; left += 4) {
    const storeys = pick([2, 3, 5, 6], x, left);
    pen.rect("#5b4a86", x + 1 + left, y + 16 - storeys, 4, storeys);
  }
  pen.rect(PAPER, x + 10, y, 2, 17);
  pen.rect(PAPER, x + 16, y + 3);
  pen.box(WOOD, x - 2, y + 17, 26, 2);
  for (const left of [x - 3, x + 21]) {
    pen.box(curtain, left, y - 1, 4, 14);
    pen.rect(tint(curtain, -0.2), left + 2, y, 1, 12);
  }
}

/** The slant of evening light that a window throws on the floor. */
export function sunbeam(pen, x, y) {
  for (let row = 0; row < 22; row += 1) {
    for (const pane of [0, 11]) pen.rect("#ffd9a033", x + pane + (row >> 1), y + row, 9);
  }
}

export function bookcase(pen, x, y, width, shelves) {
  pen.rect(SHADOW, x, y + shelves * 10, width + 3, 6);
  pen.box(WOOD, x, y, width, shelves * 10 + 3);
  for (let shelf = 0; shelf < shelves; shelf += 1) {
    const top = y + 2 + shelf * 10;
    pen.rect(tint(DARK_WOOD, -0.5), x + 2, top, width - 4, 8);
    for (let left = x + 2; left < x + width - 4; left += 3) {
      if (grain(top, left) > 0.88) continue;
      const [spine, tall] = [pick(SPINES, left, top), pick([5, 6, 7, 7], top + 1, left)];
      pen.rect(spine, left, top + 8 - tall, 2, tall);
      pen.rect(tint(spine, -0.35), left + 2, top + 8 - tall, 1, tall);
      pen.rect(tint(spine, 0.55), left, top + 9 - tall, 2);
    }
  }
}

export function desk(pen, colour, x, y, width) {
  pen.rect(SHADOW, x, y + 18, width + 3, 4);
  pen.box(tint(colour, -0.22), x + 1, y + 8, width - 2, 10);
  pen.box(tint(colour, 0.12), x, y, width, 9);
  for (let left = x + 4; left < x + width - 12; left += 14) {
    pen.rect(tint(colour, -0.42), left, y + 11, 11, 5);
    pen.rect(tint(colour, -0.12), left + 1, y + 12, 10, 4);
    pen.rect(GOLD, left + 5, y + 13, 2);
  }
}

const PLANT = `
  .....ll.....
  .ll..lg..ll.
  .lgl.lg.lgg.
  ..ggllglgg..
  ll.gglggg.ll
  lggdgggdglgg
  .gggdggdggg.
  ..ddgddgdd..
  ....dddd....
  ..PPPPPPPP..
  ..qqqqqqqq..
  ...Pppppq...
  ...Pppppq...
  ...qqqqqq...`;

export function plant(pen, x, y) {
  pen.oval(SHADOW, x + 7, y + 14, 7, 2);
  const leaves = { l: "#8fd06c", g: "#4fa35c", d: "#2f7050" };
  pen.figure(PLANT, { ...leaves, P: "#eb9a6a", p: "#cf7250", q: "#9c4f44" }, x, y);
}

export function lamp(pen, shade, x, y) {
  pen.glow("#ffdf8a", x + 4, y + 7, 20, 13);
  const palette = { s: shade, S: tint(shade, 0.35), b: "#fff3b8", g: "#d9a441" };
  pen.figure("..SSSS.. .Ssssss. ssssssss ..bbbb.. ...gg... ...gg... ..gggg..", palette, x, y);
}

export function papers(pen, x, y) {
  pen.rect(SHADOW, x + 1, y + 1, 9, 6);
  pen.rect(PAPER, x, y, 9, 6);
  for (const line of [1, 3]) pen.rect("#9a92ad", x + 1, y + line, 8 - line);
}

const SHIELD = `
  ....ggg....
  .gggGGGggg.
  gGGGGbbbbbg
  gGGGGbbbwbg
  gGGGGbbwwbg
  gGwGGbwwbbg
  gGwwGwwbbbg
  .gGwwwbbbg.
  .gGGwbbbbg.
  ..gGGbbbg..
  ...ggbgg...
  .....g.....`;

export function shield(pen, x, y) {
  pen.figure(SHIELD, { g: GOLD, G: "#4d8be0", b: "#3463b8", w: PAPER }, x, y);
}
