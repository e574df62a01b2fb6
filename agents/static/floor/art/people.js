// The cast, drawn pose by pose: people from their looks, the buyer a robot, the advisor an owl.

import { lookOf } from "./looks.js";
import { GOLD, INK, PAPER, Pen, tint } from "./pen.js";

export const FRAME = { width: 20, height: 32 };
const [LEFT, HEAD, BODY, LEGS] = [3, 10, 20, 27];

/** Four beats: stand, left foot, stand, right foot. */
const swingOf = (stride) => [0, 1, 0, -1][stride];

function limbs(pen, { facing, stride }, { sleeve, hand, leg, shoe }) {
  const swing = swingOf(stride);
  const sideways = facing === "right";
  for (const side of [-1, 1]) {
    const lift = !sideways && swing === side ? 1 : 0;
    const left = sideways ? 8 + side * swing * 2 : 8.5 + side * 2.5;
    pen.rect(side < 0 ? leg : tint(leg, -0.15), left, LEGS, 3, 3 - lift);
    pen.rect(shoe, left, LEGS + 3 - lift, sideways ? 4 : 3);
  }
  const arms = sideways
    ? [[9 - swing * 2, 0]]
    : [
        [4, swing],
        [14, -swing],
      ];
  for (const [x, reach] of arms) {
    pen.rect(sleeve, x, BODY + 1, 2, 3 + reach);
    pen.rect(hand, x, BODY + 4 + reach, 2, 2);
  }
}

function torso(pen, look, { facing }) {
  pen.rect(look.coat, 6, BODY, 8, 7);
  pen.rect(tint(look.coat, -0.25), 6, BODY + 6, 8);
  if (facing === "up") return;
  const turn = facing === "right" ? 2 : 0;
  const cloth = { w: PAPER, g: GOLD, k: INK, s: "#e3d3b8" };
  const front = look.apron
    ? ".w..w. .wwww. .wwww. wwssww wwssww wwwwww"
    : ".wwww. ..ww.. ...... ..g... ...... ..g...";
  if (look.badge)
    pen.sprite("..wkkw.. ...kk... .....gg. .....gg. ........ kkkggkkk", cloth, 6, BODY);
  else pen.sprite(front, cloth, 7 + turn / 2, BODY);
}

function person(pen, look, pose) {
  const { skin, locks, felt = locks, trim = GOLD } = look;
  const palette = {
    h: locks,
    H: tint(locks, 0.25),
    a: felt,
    A: tint(felt, 0.25),
    b: trim,
    w: PAPER,
    k: INK,
  };
  const top = HEAD + (pose.stride % 2);
  const turn = pose.facing === "right" ? 1 : 0;
  torso(pen, look, pose);
  limbs(pen, pose, { sleeve: tint(look.coat, -0.2), hand: skin, leg: "#4a4266", shoe: "#6e4034" });
  pen.rect(skin, 5, top + 1, 10, 8);
  pen.rect(skin, 6, top, 8, 9);
  pen.rect(tint(skin, -0.15), 6, top + 9, 8);
  if (pose.facing === "up") {
    pen.rect(locks, 5, top + 2, 10, 7);
  } else {
    for (const x of [7, 12]) pen.rect(INK, x + turn, top + 5 + pose.blink, 1, 2 - pose.blink);
    for (const x of [6, 13]) pen.rect("#f0707066", x + turn, top + 7);
    pen.rect("#8f3a44", 9 + turn, top + 8, 2, 1 + pose.mouth);
    if (turn) pen.rect(locks, 5, top + 3, 2, 4);
  }
  pen.sprite(look.hair, palette, LEFT, top - 1);
  if (look.face && pose.facing !== "up") pen.sprite(look.face, palette, LEFT + turn, top + 4);
  if (look.hat) pen.sprite(look.hat, palette, LEFT, top + 3 - look.hat.split(/\s+/).length);
}

const ROBOT = `
  ......rr......
  ......rr......
  ......dd......
  ..wwwwwwwwww..
  .wwwwwwwwwwww.
  .wwwwwwwwwwws.
  owwwwwwwwwwwso
  owwwwwwwwwwwso
  owwwwwwwwwwwso
  .wwwwwwwwwwws.
  .wwwwwwwwwwws.
  .wwwwwwwwwwss.
  ..ssssssssss..`;

const EXPRESSIONS = {
  calm: "........ .ee..ee. .ee..ee. ........ ...ee...",
  blink: "........ ........ .ee..ee. ........ ...ee...",
  talk: "........ .ee..ee. .ee..ee. ...ee... ...ee...",
  happy: ".e....e. e.e..e.e ........ ..e..e.. ...ee...",
  dazed: "r.r..r.r .r....r. r.r..r.r ........ ..rrrr..",
};

function robot(pen, pose) {
  const palette = {
    w: "#f2f4fa",
    s: "#b9c2dc",
    d: "#7d86a8",
    o: "#f0953b",
    r: "#ff6b6b",
    e: "#7df0e0",
  };
  const top = HEAD - 3 + (pose.stride % 2);
  pen.rect("#f0953b", 6, BODY, 8, 7);
  pen.rect("#c96a2e", 6, BODY + 6, 8);
  if (pose.facing !== "up") pen.sprite("wwww wedw wwww", palette, 8, BODY + 2);
  limbs(pen, pose, { sleeve: palette.s, hand: palette.w, leg: palette.d, shoe: palette.w });
  pen.sprite(ROBOT, palette, LEFT, top);
  if (pose.facing === "up") {
    pen.sprite("dddddd ...... dddddd ...... dddddd", { d: palette.s }, 7, top + 5);
    return;
  }
  const turn = pose.facing === "right" ? 1 : 0;
  pen.rect("#26304f", 5 + turn, top + 5, 10, 5);
  pen.rect("#26304f", 6 + turn, top + 4, 8, 7);
  const idle = pose.blink ? "blink" : "calm";
  pen.sprite(EXPRESSIONS[pose.mood ?? (pose.mouth ? "talk" : idle)], palette, 6 + turn, top + 5);
}

const OWL = `
  .b..........b.
  .bb........bb.
  .bbbbbbbbbbbb.
  bbggggbbggggbb
  bgwwwwggwwwwgb
  bgwwwwggwwwwgb
  bgwwwwggwwwwgb
  bbggggyyggggbb
  bbbbbbyybbbbbb
  ddbccccccccbdd
  ddbcdccdccdbdd
  ddbccccccccbdd
  ddbccdccdccbdd
  .dbccccccccbd.
  ..bbccccccbb..
  ...yy....yy...`;

function owl(pen, { mood, blink, mouth }) {
  const shut = mood === "asleep" || blink;
  const feathers = { b: "#a8744f", d: "#7a4f3f", c: "#f0dfb8", g: GOLD, y: "#f0803b" };
  pen.sprite(OWL, { ...feathers, w: shut ? "#f0dfb8" : "#ffffff" }, LEFT, 15);
  for (const x of [6, 12])
    pen.rect(INK, x - shut, 19 + shut * 2 + !shut, 2 + shut * 2, shut ? 1 : 2);
  if (mouth) pen.rect(INK, 9, 23, 2);
  if (mood === "asleep") {
    const nightcap = ".....aaaaa.... ....awwaaaaa.. ...aaaaww..aw. ..wwwwwwwww.ww";
    pen.sprite(nightcap, { a: "#6a8fe0", w: PAPER }, LEFT, 14);
  }
}

const frames = new Map();

/** One frame of one character. Facing left is facing right in a mirror. */
export function frameOf(id, { facing = "down", stride = 0, blink = false, mouth = false, mood }) {
  const key = [id, facing, stride, blink, mouth, mood].join();
  if (!frames.has(key)) {
    const pen = Pen.sheet(FRAME.width, FRAME.height);
    if (facing === "left") pen.context.setTransform(-1, 0, 0, 1, FRAME.width, 0);
    const pose = { facing: facing === "left" ? "right" : facing, stride, blink, mouth, mood };
    if (id === "buyer") robot(pen, pose);
    else if (id === "advisor") owl(pen, pose);
    else person(pen, lookOf(id), pose);
    frames.set(key, pen.outlined());
  }
  return frames.get(key);
}

/** Head and shoulders, for lists and captions. */
export function portrait(id) {
  const pen = Pen.sheet(24, 24);
  pen.stamp(frameOf(id, {}), 2, id === "advisor" ? -10 : -2);
  pen.canvas.className = "portrait";
  pen.canvas.setAttribute("aria-hidden", "true");
  return pen.canvas;
}
