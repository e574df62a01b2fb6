// The kernel's office, the advisor's office and the buyer's home.

import * as furniture from "./furniture.js";
import { letter } from "./lettering.js";
import { GOLD, INK, PAPER, SHADOW, tint } from "./pen.js";

const { DARK_WOOD, STEEL, WOOD } = furniture;

function doorway(pen, x, y) {
  pen.rect(INK, x - 1, y, 24, 4);
  pen.rect("#d9bd8f", x, y, 22, 4);
  pen.rect("#b4946f", x, y + 3, 22);
}

export function kernelOffice(pen) {
  const room = { x: 4, y: 4, width: 130, height: 90 };
  furniture.tiles(pen, ["#aab6d3", "#97a4c6"], room);
  furniture.walls(pen, "#4f74ad", room);
  doorway(pen, 97, 94);
  furniture.rug(pen, "#35508f", GOLD, 26, 50, 66, 38);
  furniture.sign(pen, "Kernel", "#27386b", 58, 8, 36);
  furniture.shield(pen, 24, 10);
  furniture.casement(pen, 103, 9, "#e8c46a");
  furniture.sunbeam(pen, 100, 42);
  // The twelve rules, framed.
  pen.box(DARK_WOOD, 81, 8, 15, 19);
  pen.rect(PAPER, 82, 9, 13, 17);
  for (let rule = 0; rule < 12; rule += 1) {
    pen.rect("#6c6590", 83 + (rule % 2) * 6, 13 + (rule >> 1) * 2, 5 - (rule % 3 === 1));
  }
  pen.rect("#d9564f", 85, 10, 7, 2);
  // A filing cabinet for the ledger.
  pen.rect(SHADOW, 7, 46, 17, 5);
  pen.box(STEEL, 6, 23, 15, 25);
  for (const top of [27, 34, 41]) {
    pen.rect(tint(STEEL, -0.35), 7, top + 5, 13);
    pen.rect(PAPER, 11, top, 5, 2);
    pen.rect(INK, 12, top + 3, 3);
  }
  furniture.plant(pen, 8, 76);
  furniture.plant(pen, 120, 34);
  pen.box("#b8453f", 51, 37, 14, 20);
  pen.rect("#93323a", 53, 40, 10, 14);
}

export function kernelDesk(pen) {
  furniture.desk(pen, DARK_WOOD, 35, 60, 47);
  furniture.papers(pen, 53, 61);
  furniture.lamp(pen, "#3fa372", 37, 57);
  pen.figure(".rr. .rr. .ww. wwww", { r: "#d9564f", w: "#e9c893" }, 65, 61);
  const phone = { r: "#e0524d", d: "#a5333c", w: PAPER };
  pen.figure("rrrrrrr rr...rr ..ddd.. .ddwdd. .ddddd.", phone, 73, 59);
}

export function advisorOffice(pen) {
  const room = { x: 138, y: 4, width: 126, height: 90 };
  furniture.planks(pen, "#8d5f52", room);
  furniture.walls(pen, "#7b5aa6", room);
  doorway(pen, 189, 94);
  pen.oval("#3d2f6b", 200, 70, 37, 17);
  pen.oval("#d9a441", 200, 70, 35, 15);
  pen.oval("#4f3f8f", 200, 70, 34, 14);
  for (let star = 0; star < 14; star += 1) {
    const angle = (star * Math.PI) / 7;
    const [x, y] = [Math.round(Math.cos(angle) * 28), Math.round(Math.sin(angle) * 10)];
    pen.sprite(".s. sss .s.", { s: star % 2 ? "#8f7fd0" : "#e9c46a" }, 199 + x, 68 + y);
  }
  furniture.sign(pen, "Advisor", "#46306e", 200, 8, 38);
  furniture.bookcase(pen, 142, 13, 32, 3);
  // A blackboard with a falling price on it.
  pen.box(WOOD, 227, 9, 32, 20);
  pen.rect("#2d4a47", 228, 10, 30, 17);
  pen.rect("#cfe3d6", 231, 12, 1, 13);
  pen.rect("#cfe3d6", 231, 24, 24);
  for (const [bar, tall] of [10, 8, 5, 4].entries()) {
    pen.rect(bar === 3 ? GOLD : "#9cc7bd", 234 + bar * 5, 23 - tall, 3, tall);
  }
  // A globe, a stack of books and the owl's perch.
  pen.oval(SHADOW, 251, 57, 7, 2);
  pen.box(DARK_WOOD, 246, 55, 8, 2);
  pen.box(GOLD, 249, 50, 2, 4);
  pen.oval(INK, 250, 43, 8, 8);
  pen.oval("#5aa7d9", 250, 43, 7, 7);
  const land = "..gg...... .gggg..gg. .ggg..gggg ..gg...gg. ...g...gg. ...gg..g.. ...g......";
  pen.sprite(land, { g: "#86cf7a" }, 245, 39);
  for (const [book, cover] of ["#4d7fc4", "#d9564f", "#4f9d7a"].entries()) {
    pen.box(cover, 145 + (book % 2) * 2, 84 - book * 4, 13, 3);
    pen.rect(PAPER, 148 + (book % 2) * 2, 85 - book * 4, 10);
  }
  furniture.plant(pen, 248, 76);
  pen.box(WOOD, 199, 47, 2, 10);
  pen.box(WOOD, 190, 46, 20, 2);
  furniture.desk(pen, WOOD, 177, 53, 47);
  furniture.lamp(pen, "#e9a23b", 213, 50);
  furniture.papers(pen, 191, 54);
  furniture.papers(pen, 200, 54);
  pen.figure("...w ..ww .ww. .w.. bb.. bb..", { w: PAPER, b: "#35508f" }, 181, 52);
}

function vault(pen, x, y) {
  pen.rect(SHADOW, x, y + 28, 33, 6);
  pen.box(tint(STEEL, -0.2), x, y, 30, 30);
  pen.rect(tint(STEEL, 0.2), x, y, 30, 7);
  letter(pen, "Vault", INK, x + 15, y + 1);
  pen.box(STEEL, x + 3, y + 9, 24, 18);
  pen.oval(INK, x + 15, y + 18, 7, 7);
  pen.oval(GOLD, x + 15, y + 18, 6, 6);
  pen.oval(tint(STEEL, -0.4), x + 15, y + 18, 4, 4);
  pen.rect(GOLD, x + 14, y + 13, 2, 10);
  pen.rect(GOLD, x + 10, y + 17, 10, 2);
  for (const top of [12, 21]) pen.rect(INK, x + 2, y + top, 3, 3);
}

function auditBox(pen, x, y) {
  pen.rect(SHADOW, x, y + 17, 31, 5);
  pen.box(DARK_WOOD, x, y, 28, 6);
  for (const [file, tab] of ["#d9564f", "#4f9d7a", "#4d7fc4", GOLD].entries()) {
    pen.box(PAPER, x + 2 + file * 6, y - 2 + (file % 2) * 2, 6, 7);
    pen.rect(tab, x + 3 + file * 6, y - 2 + (file % 2) * 2, 3, 2);
  }
  pen.box("#cf9a5c", x, y + 5, 28, 13);
  pen.rect(PAPER, x + 2, y + 8, 24, 7);
  letter(pen, "Audit", INK, x + 14, y + 9);
}

/** The buyer sleeps on a charger, under a quilt all the same. */
function bed(pen, x, y) {
  pen.rect(SHADOW, x, y + 19, 37, 5);
  pen.box(PAPER, x + 2, y + 2, 31, 16);
  pen.box("#ffffff", x + 5, y + 5, 6, 9);
  pen.box("#4d9fc4", x + 14, y + 2, 19, 17);
  for (let patch = 0; patch < 12; patch += 1) {
    const [across, down] = [patch % 4, patch >> 2];
    if ((across + down) % 2) pen.rect("#8fd0e0", x + 16 + across * 4, y + 4 + down * 4, 4, 4);
  }
  pen.box(WOOD, x, y - 1, 3, 22);
  pen.box(WOOD, x + 33, y + 3, 2, 18);
}

export function buyerHome(pen) {
  const room = { x: 4, y: 148, width: 156, height: 88 };
  furniture.planks(pen, "#cf9a62", room);
  furniture.walls(pen, "#d98e73", room);
  pen.rect(INK, 160, 197, 4, 24);
  pen.rect("#d9bd8f", 160, 198, 4, 22);
  furniture.rug(pen, "#3f8f86", PAPER, 70, 197, 62, 30);
  furniture.sign(pen, "Buyer's home", "#8f4650", 48, 151, 54);
  furniture.casement(pen, 92, 153, "#5fa88f");
  furniture.sunbeam(pen, 90, 186);
  vault(pen, 10, 165);
  auditBox(pen, 49, 175);
  bed(pen, 9, 210);
  furniture.bookcase(pen, 128, 167, 26, 2);
  furniture.lamp(pen, "#f0dfb8", 131, 159);
  pen.figure("gg.g .ggg ..g. wwww .ww.", { g: "#4fa35c", w: PAPER }, 146, 161);
  furniture.plant(pen, 50, 218);
}
