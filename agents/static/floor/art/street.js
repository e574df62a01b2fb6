// The aisle between the rooms, and the little square that it opens onto.

import { DARK_WOOD } from "./furniture.js";
import { GOLD, grain, INK, PAPER, pick, SHADOW, tint } from "./pen.js";

const STONE = "#a99aa6";
const PAINT = "#3f8f86";
const FOUNTAIN = { x: 232, y: 200 };

function cobbles(pen) {
  pen.rect(tint(STONE, -0.28), 0, 96, 270, 144);
  for (let y = 98; y < 240; y += 6) {
    for (let x = y % 12 === 2 ? -5 : 0; x < 266; x += 10) {
      const stone = tint(pick([STONE, STONE, "#b3a0a0", "#9f96ab"], x, y), grain(y, x) * 0.1);
      pen.rect(stone, x + 1, y, 7, 5);
      pen.rect(stone, x, y + 1, 9, 3);
      pen.rect(tint(stone, 0.18), x + 1, y, 6);
      if (grain(x + 3, y) > 0.95) pen.sprite("g.g .g.", { g: "#5f9a5c" }, x + 8, y + 3);
    }
  }
}

function lawn(pen, x, y, width, height) {
  pen.box("#c9bcc0", x, y, width, height);
  pen.rect("#5a9e5c", x + 2, y + 2, width - 4, height - 4);
  for (let tuft = 0; tuft < (width * height) / 34; tuft += 1) {
    const left = x + 3 + Math.floor(grain(tuft, x) * (width - 9));
    const top = y + 3 + Math.floor(grain(y, tuft) * (height - 9));
    const petals = { p: pick([PAPER, "#ff9fb2", GOLD], tuft, y), y: "#e9803b" };
    if (tuft % 6 === 0) pen.sprite(".p. pyp .p.", petals, left, top);
    else pen.sprite("g.g .g.", { g: tuft % 2 ? "#78b968" : "#478552" }, left, top);
  }
}

function bush(pen, x, y, size) {
  pen.oval(INK, x, y, size + 1, size);
  pen.oval("#2f7050", x, y, size, size - 1);
  pen.oval("#4fa35c", x - 1, y - 1, size - 1, size - 2);
  for (let leaf = 0; leaf < size * 1.5; leaf += 1) {
    const [across, down] = [grain(leaf, x) - 0.6, grain(y + x, leaf) - 0.7];
    const colour = leaf % 4 ? "#8fd06c" : "#ff9fb2";
    pen.rect(colour, x + Math.round(across * size * 1.2), y + Math.round(down * size), 2);
  }
}

/** The brick face of the offices, broken by their two doors. */
function frontage(pen) {
  for (const [x, width] of [
    [0, 96],
    [120, 68],
    [212, 53],
  ]) {
    pen.rect("#6b4450", x, 98, width, 9);
    for (let course = 0; course < 3; course += 1) {
      for (let left = course % 2 ? -3 : 0; left < width; left += 7) {
        const [from, brick] = [
          Math.max(0, left),
          pick(["#a8625a", "#b8705e", "#99585a"], left, course),
        ];
        pen.rect(brick, x + from, 98 + course * 3, Math.min(left + 6, width) - from, 2);
      }
    }
    pen.rect(INK, x, 106, width);
    pen.rect(SHADOW, x, 107, width, 3);
  }
  for (const x of [96, 188]) {
    for (const top of [98, 103]) pen.box("#cdbfc2", x + 1, top, 22, 4);
    pen.glow("#ffdf8a", x + 12, 110, 22, 10);
  }
}

function bench(pen, x, y) {
  pen.rect(SHADOW, x, y + 13, 32, 3);
  for (const left of [x + 2, x + 26]) pen.box(DARK_WOOD, left, y, 2, 14);
  for (const top of [y, y + 4]) pen.box(PAINT, x, top, 30, 2);
  pen.box(tint(PAINT, 0.15), x - 1, y + 8, 32, 3);
}

function fountain(pen, { x, y }) {
  pen.oval(SHADOW, x + 2, y + 6, 22, 11);
  pen.oval(INK, x, y + 2, 21, 13);
  pen.oval("#8d84a3", x, y + 3, 20, 11);
  pen.oval("#d8cfd6", x, y, 20, 10);
  pen.oval("#3572ad", x, y, 17, 8);
  pen.oval("#58a9dc", x, y + 1, 16, 7);
  pen.box("#b9b0c4", x - 2, y - 11, 4, 12);
  pen.oval(INK, x, y - 12, 9, 4);
  pen.oval("#d8cfd6", x, y - 12, 8, 3);
  pen.oval("#58a9dc", x, y - 13, 6, 1);
}

export function street(pen) {
  cobbles(pen);
  frontage(pen);
  lawn(pen, 202, 164, 60, 74);
  fountain(pen, FOUNTAIN);
  for (const x of [211, 224, 239, 253]) bush(pen, x, 230 - (x % 2), 7);
  for (const x of [9, 21, 172, 224]) bush(pen, x, 107, 6);
  bench(pen, 44, 102);
  bench(pen, 222, 161);
  pen.rect(SHADOW, 164, 146, 3, 94);
  pen.glow("#ffdf8a", 168, 210, 16, 14);
}

export function lamppost(pen, x, y) {
  pen.glow("#ffdf8a", x + 1, y, 26, 13);
  pen.box("#3d3654", x, y - 24, 2, 23);
  pen.box("#3d3654", x - 1, y - 3, 4, 3);
  const glass = { k: "#3d3654", y: "#ffd97a", w: "#fffbe6" };
  pen.figure("..kk.. kkkkkk .ywwy. .ywwy. .yyyy. ..kk..", glass, x - 2, y - 30);
  pen.glow("#ffdf8a", x + 1, y - 27, 10, 10);
}

const CAT = `
  o...o........
  ooooo.oOoOo..
  okokooOoOoOo.
  owpwoooooooo.
  .wwwoooooooo.`;

/** What moves even when nobody shops: the water, and the tail of the cat on the bench. */
export function streetLife(pen, beat) {
  const { x, y } = FOUNTAIN;
  for (const side of [-1, 1]) {
    for (const [drop, [across, down]] of SPRAY.entries()) {
      const colour = (drop - beat) % 3 === 0 ? "#ffffff" : "#a9defa";
      pen.rect(colour, x + side * across - (side > 0), y + down, 1, 2);
    }
    pen.rect("#c9ecff", x - 2 + side * (9 + (beat % 3)), y + 2 + (beat % 3), 4);
  }
  const fur = { o: "#f0a04b", O: "#c9743a", k: INK, w: PAPER, p: "#f08a9a" };
  pen.figure(CAT, fur, 54, 106);
  pen.figure(beat % 8 < 4 ? "o. o. O. oo" : "o.. o.. .O. .oo", fur, 66, 110);
}

// biome-ignore format: a table
const SPRAY = [[1, -16], [1, -19], [2, -21], [4, -22], [6, -20], [8, -17], [9, -13], [10, -9], [11, -5], [11, -1]];
