// Capitals five pixels high, for signs. Each digit of a glyph is one row, read as bits.

// biome-ignore format: a table
const GLYPHS = {
  A: "25755", B: "65656", C: "34443", D: "65556", E: "74647", F: "74644", G: "34553",
  H: "55755", I: "72227", J: "11152", K: "55655", L: "44447", M: "hrlhh", N: "9db99",
  O: "25552", P: "65644", Q: "25563", R: "65655", S: "34216", T: "72222", U: "55557",
  V: "55552", W: "hhlrh", X: "55255", Y: "55222", Z: "71247", 0: "75557", 1: "26227",
  2: "61247", 3: "61216", 4: "55711", 5: "74616", 6: "34757", 7: "71222", 8: "75757",
  9: "75716", "'": "11000", "-": "00700", ".": "00001", "!": "11101", "?": "61202",
  "&": "4a4bd", " ": "00000",
};

function glyph(letter) {
  const rows = [...(GLYPHS[letter] ?? GLYPHS[" "])].map((row) => Number.parseInt(row, 32));
  return { rows, width: Math.max(...rows).toString(2).length };
}

/** Writes the text centred on x. */
export function letter(pen, text, colour, x, y) {
  const glyphs = [...text.toUpperCase()].map(glyph);
  let left = x - Math.floor(glyphs.reduce((sum, { width }) => sum + width + 1, -1) / 2);
  for (const { rows, width } of glyphs) {
    for (const [down, bits] of rows.entries()) {
      for (let across = 0; across < width; across += 1) {
        if ((bits >> (width - 1 - across)) & 1) pen.rect(colour, left + across, y + down);
      }
    }
    left += width + 1;
  }
}
