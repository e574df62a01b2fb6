// The shop along the right wall. It takes the colours and the name of whoever keeps it.

import * as furniture from "./furniture.js";
import { letter } from "./lettering.js";
import { GOLD, INK, PAPER, SHADOW, tint } from "./pen.js";

const { DARK_WOOD, STEEL, WOOD } = furniture;
const SIGN_LETTERS = 19;
const FINISHES = ["#e0605a", "#58a9dc", "#ffc857", "#6cc58a", "#c9c3dc", "#b583e0"];
const WARES = [
  "..aaaa.. .a....a. a......a a......a cc....cc cc....cc cc....cc", // headphones
  ".cccccc. .ccaacc. .cccccc. .ccaacc. .cawwac. .ccaacc. .cccccc.", // speaker
  "...aa... ..cccc.. c.cwccaa ccccccca .cccccca .cccccaa .aaaaa..", // kettle
  "..cccc.. .cwcccc. cccccccc ...aa... ...aa... ...aa... ..aaaa..", // lamp
  "......a. .....a.. cccccccc caacwwwc caaccccc caacwcwc cccccccc", // radio
  "........ ........ .wwwww.. .ccccccc .cwccc.c .ccccccc .ccccc..", // mug
];

function ware(pen, kind, x, y) {
  const palette = { c: FINISHES[(kind * 5 + y) % FINISHES.length], a: "#8d86a8", w: PAPER };
  pen.sprite(WARES[kind % WARES.length], palette, x, y);
}

function backRoom(pen, colour) {
  pen.box(DARK_WOOD, 369, 12, 22, 26);
  pen.rect(INK, 371, 14, 18, 24);
  for (let fold = 0; fold < 6; fold += 1) {
    const drop = [23, 21, 15, 15, 21, 23][fold];
    pen.rect(tint(colour, fold % 2 ? -0.45 : -0.25), 371 + fold * 3, 14, 3, drop);
  }
  pen.rect(GOLD, 370, 14, 20);
}

function crate(pen, x, y) {
  pen.rect(SHADOW, x, y + 11, 17, 4);
  pen.box("#cf9a5c", x, y, 14, 12);
  pen.rect("#e6bb80", x, y, 14, 4);
  pen.rect(PAPER, x + 6, y, 2, 7);
  pen.rect("#8f5f3f", x + 2, y + 9, 4);
}

function entrance(pen, colour) {
  pen.rect(INK, 264, 115, 4, 26);
  pen.rect("#d9bd8f", 264, 116, 4, 24);
  pen.glow("#ffdf8a", 260, 129, 22, 15);
  pen.box(tint(colour, -0.3), 271, 119, 11, 19);
  pen.rect(tint(colour, 0.1), 273, 121, 7, 15);
}

function catalogShelf(pen, x, y) {
  pen.rect(SHADOW, x, y + 36, 71, 7);
  pen.box(WOOD, x, y, 68, 39);
  for (let shelf = 0; shelf < 3; shelf += 1) {
    const top = y + 4 + shelf * 11;
    pen.rect(tint(DARK_WOOD, -0.55), x + 2, top, 64, 9);
    for (let slot = 0; slot < 6; slot += 1) {
      ware(pen, slot + shelf * 2, x + 4 + slot * 10 + (slot > 2) * 2, top + 2);
      pen.rect(PAPER, x + 6 + slot * 10 + (slot > 2) * 2, top + 9, 4);
    }
  }
  furniture.sign(pen, "Catalog", DARK_WOOD, x + 34, y - 7, 36);
}

function reviewBoard(pen, x, y) {
  pen.rect(SHADOW, x, y + 30, 36, 3);
  for (const left of [x + 3, x + 29]) pen.box(DARK_WOOD, left, y + 20, 2, 11);
  pen.box(WOOD, x, y, 34, 24);
  pen.rect("#d9b17c", x + 2, y + 8, 30, 14);
  letter(pen, "Reviews", PAPER, x + 17, y + 2);
  for (const [note, paper] of [PAPER, "#ffe9a8", "#ffd3dc"].entries()) {
    const [left, top] = [x + 4 + note * 9, y + 10 + (note % 2)];
    pen.rect(paper, left, top, 8, 9);
    pen.sprite("...r.... ........ .g.g.g.. ........ .kkkkkk. ........ .kkkk...", NOTE, left, top);
  }
}

const NOTE = { r: "#d9564f", g: "#e08a1e", k: "#9a92ad" };

export function shop(pen, { colour, name }) {
  const room = { x: 268, y: 4, width: 128, height: 232 };
  furniture.tiles(pen, ["#f0dfc0", tint(colour, 0.62)], room);
  furniture.walls(pen, tint(colour, 0.12), room);
  backRoom(pen, colour);
  entrance(pen, colour);
  furniture.rug(pen, tint(colour, -0.15), GOLD, 300, 98, 72, 46);
  for (let stripe = 0; stripe < 12; stripe += 1) {
    const cloth = stripe % 2 ? PAPER : tint(colour, -0.1);
    pen.rect(SHADOW, 269 + stripe * 8, 12, 7, 4);
    pen.rect(cloth, 268 + stripe * 8, 4, 8, 8);
    pen.rect(tint(cloth, -0.15), 269 + stripe * 8, 12, 6, 2);
  }
  furniture.sign(pen, name.slice(0, SIGN_LETTERS), tint(colour, -0.55), 317, 17, 86);
  crate(pen, 272, 36);
  crate(pen, 279, 43);
  catalogShelf(pen, 276, 164);
  reviewBoard(pen, 356, 170);
  furniture.plant(pen, 380, 92);
  furniture.plant(pen, 272, 218);
  crate(pen, 378, 219);
  crate(pen, 362, 221);
  pen.rect(SHADOW, 305, 229, 42, 4);
  for (const left of [306, 340]) pen.box(DARK_WOOD, left, 224, 2, 7);
  pen.box(tint(colour, 0.1), 304, 219, 40, 7);
  for (const [slot, kind] of [4, 0, 1].entries()) {
    pen.figure(WARES[kind], { c: FINISHES[slot], a: "#8d86a8", w: PAPER }, 308 + slot * 12, 215);
  }
  for (const y of [70, 122, 204]) pen.glow("#fff0b8", 332, y, 54, 26);
}

export function counter(pen) {
  furniture.desk(pen, WOOD, 286, 66, 75);
  // The till, a bell, and a jar of sweets.
  pen.box(tint(STEEL, -0.15), 341, 66, 16, 6);
  pen.box(STEEL, 343, 57, 12, 9);
  pen.rect("#173a33", 344, 58, 10, 3);
  pen.sprite("g.gg.gg", { g: "#7dffb0" }, 346, 59);
  pen.sprite("w.w.w.r ....... w.w.w.r", { w: PAPER, r: "#e0524d" }, 345, 62);
  pen.figure("..g.. .gwg. ggggg", { g: GOLD, w: PAPER }, 305, 68);
  const jar = { l: "#d9564f", j: "#cfeaf0", a: "#ff9fb2", b: GOLD };
  pen.figure(".llll. jjjjjj jabjaj jbaabj jaabaj", jar, 291, 65);
}
