// What each shopkeeper wears. Tables are fourteen pixels wide: h is hair, a and b are the hat.

const HAIR = {
  short:
    "...hhhhhhhh... ..hHHHhhhhhh.. .hhhhhhhhhhhh. .hhh..hhh..hh. .hh........hh. .h..........h.",
  sides:
    ".............. .............. .............. .hh........hh. hhh........hhh .hh........hh.",
  long: `...hhhhhhhh... ..hHHHhhhhhh.. .hhhhhhhhhhhh. .hhhh...hhhhh. .hh.......hhh. .hh........hh.
    .hh........hh. .hh........hh. hhh........hhh hhh........hhh hhh........hhh .hh........hh.`,
  curls: `.hhHHhhhhHhhh. hhHhhhhhhhhhhh hhhhhhHhhhhHhh hhhh.hh.hh.hhh hhh........hhh hh..........hh
    hh..........hh .h..........h.`,
};

// Each ends at the brow.
const HATS = {
  bun: ".....hhhh..... ....hHhhhh.... .....aaaa..... .............. .............. ..............",
  quiff:
    "......hhhhh... ....hhHHHHhh.. ...hHHhhhhhhh. ..hhhhhhhhhh.. .............. ..............",
  beret:
    "......a....... ..aaAAAaaa.... .aAAaaaaaaaa.. aaaaaaaaaaaa.. .aabbbbbbbb... ..............",
  topper: `...aaaaaaaa... ...aAaaaaaa... ...aAaaaaaa... ...aAaaaaaa... ...aAaaaaaa... ...bbbbbbbb...
    ...bbbbbbbb... aaaaaaaaaaaaaa`,
  bucket:
    "....aaaaaa.... ...aAAaaaaa... ...aAaaaawa... ..bbbbbbbwbb.. .aaaaaaaaaaaa. aaaaaaaaaaaaaa",
  wizard: `........aaa... .......aaa.b.. ......aAaa.... .....aAaba.... ....aAaaaaa... ...aabaaaaaa..
    ..bbbbbbbbbb.. aaaaaaaaaaaaaa`,
  tiara:
    "...b..bb..b... ...bbbwwbbb... .............. .............. .............. ..............",
  cap: "...aaaaaaaa... ..aAAaabaaaa.. ..aaaaaaaaaa.. ..bbbbbbbbbbbb",
  straw: "....aaaaaa.... ...aAAAaaaa... ...bbbbbbbb... aaaaaaaaaaaaaa .aAaAaAaAaAaa.",
  turban:
    ".....aaaa..... ...aaAAaaaa... ..aAAaaaaAAa.. .aaaaAbbAaaaa. .aAAaabbaaAAa. .aaaaa..aaaaa.",
  peaked: "..aaaaaaaaaa.. .aAAAabbaaaaa. .aaaaabbaaaaa. ..bbbbbbbbbb.. .kkkkkkkkkkkk.",
};

// Each starts at the eyebrows and turns with the face.
const FACES = {
  glasses: "..wwww..wwww.. ..w..wwww..w.. ..w..w..w..w.. ...ww....ww...",
  shades: ".............. ..kkkkkkkkkk.. ...kwk..kwk... ...kkk..kkk...",
  mask: "..kkkkkkkkkk.. ..kkwkkkkwkk.. ..kkwk..kwkk..",
  moustache: "...hh....hh... .............. .............. ..h..hhhh..h.. ...hhh..hhh...",
  beard: `.............. .............. .............. ..h..hhhh..h.. ..hhhh..hhhh.. ..hhhhhhhhhh..
    ...hhHhhHhh... .....hhhh.....`,
};

const [FAIR, TAN, BROWN, DEEP] = ["#f7cfa8", "#e2a878", "#b97c55", "#8d5a40"];

// biome-ignore format: a table
const LOOKS = {
  kernel: { skin: BROWN, locks: "#2e2438", hair: HAIR.short, hat: HATS.peaked, felt: "#2f4f9e", coat: "#3a62b8", badge: true },
  seller_01: { skin: TAN, locks: "#5a3226", hair: HAIR.short, hat: HATS.bun, felt: "#e0605a", coat: "#3f9a6b", apron: true },
  seller_02: { skin: FAIR, locks: "#b5562e", hair: HAIR.long, hat: HATS.beret, felt: "#39456e", coat: "#d9823b", face: FACES.glasses },
  seller_03: { skin: TAN, locks: "#6a4fb0", hair: HAIR.long, coat: "#6a55a8", face: FACES.mask },
  seller_04: { skin: FAIR, locks: "#3a2a35", hair: HAIR.short, hat: HATS.topper, felt: "#453a5c", trim: "#e0524d", coat: "#c2434d", face: FACES.moustache },
  seller_05: { skin: TAN, locks: "#f0c24b", hair: HAIR.short, hat: HATS.quiff, coat: "#2fa3a8", face: FACES.shades },
  seller_06: { skin: FAIR, locks: "#c9692e", hair: HAIR.short, hat: HATS.bucket, felt: "#f0c24b", trim: "#3f78b5", coat: "#3f78b5", face: FACES.beard },
  seller_07: { skin: DEEP, locks: "#f07fb0", hair: HAIR.curls, hat: HATS.tiara, coat: "#cf4f96" },
  seller_08: { skin: BROWN, locks: "#d8d3e6", hair: HAIR.long, hat: HATS.wizard, felt: "#4547a8", coat: "#5558c2" },
  seller_09: { skin: TAN, locks: "#ece8f0", hair: HAIR.sides, coat: "#8a8a3f", face: FACES.beard },
  market_01: { skin: DEEP, locks: "#2e2438", hair: HAIR.short, hat: HATS.cap, felt: "#e0605a", trim: "#a5333c", coat: "#d9604f", apron: true },
  market_02: { skin: FAIR, locks: "#d9a441", hair: HAIR.long, hat: HATS.straw, felt: "#ecd08a", trim: "#e0605a", coat: "#5f9e4a", apron: true },
  market_03: { skin: BROWN, locks: "#2e2438", hair: HAIR.sides, hat: HATS.turban, felt: "#f0953b", coat: "#3f86c2", face: FACES.beard, apron: true },
  market_04: { skin: BROWN, locks: "#3a2a35", hair: HAIR.curls, coat: "#d9a02e", face: FACES.glasses, apron: true },
  market_05: { skin: FAIR, locks: "#c9c3dc", hair: HAIR.short, hat: HATS.bun, felt: "#58a9dc", coat: "#9460b8", apron: true },
};

export function lookOf(id) {
  return LOOKS[id] ?? LOOKS.seller_01;
}
