// Small things that float over a head or fly across the floor.

import { GOLD, INK, PAPER } from "./pen.js";

const PALETTE = {
  g: GOLD,
  o: "#e0902e",
  w: PAPER,
  r: "#ff5d5d",
  e: "#5fd68f",
  b: "#7cc4ff",
  k: INK,
  c: "#cf9a5c",
};

const TOKENS = {
  alarm: "rr rr rr rr .. rr",
  bill: "wwwwww wkkkkw wwwwww wkkwww wwwwww wwwrrw wwwwww w.ww.w",
  coin: ".ggg. gwggo gwgog gggog .ooo.",
  heart: ".rr.rr. rwrrrrr rrrrrrr .rrrrr. ..rrr.. ...r...",
  idea: ".ggg. gwggg gwggg ggggg .ggg. .www. ..w..",
  lock: "..www.. .w...w. .w...w. ggggggg gggkggg gggkggg ooooooo",
  parcel: "..r..r.. ...rr... cccrrccc cccrrccc rrrrrrrr cccrrccc cccrrccc",
  phone: "b.......b ..rrrrr.. .rr...rr. ...rrr... ..rrwrr.. ..rrrrr..",
  question: ".www. w...w ...w. ..w.. ..... ..w..",
  sleep: "....wwww ......w. .....w.. www.wwww .w...... www.....",
  sweat: "..b.. ..b.. .bbb. bwbbb bbbbb .bbb.",
  tick: "......e .....ee e...ee. ee.ee.. .eee... ..e....",
};

/** Draws a token standing on (x, y). */
export function token(pen, name, x, y) {
  const rows = TOKENS[name].split(" ");
  pen.figure(
    TOKENS[name],
    PALETTE,
    Math.round(x - rows[0].length / 2),
    Math.round(y - rows.length),
  );
}
