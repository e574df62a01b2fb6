// Where one can stand on the map, and the ways between those places.

export const WIDTH = 400;
export const HEIGHT = 240;

// Each place names its neighbour on the way to the crossing. They form a tree, so there is
// exactly one route between any two.
const PLACES = {
  crossing: { x: 184, y: 130 },
  square: { x: 184, y: 213, towards: "crossing" },
  home: { x: 100, y: 213, towards: "square" },
  kernelStep: { x: 108, y: 130, towards: "crossing" },
  kernelHall: { x: 108, y: 63, towards: "kernelStep" },
  desk: { x: 58, y: 63, towards: "kernelHall" },
  advisorStep: { x: 200, y: 130, towards: "crossing" },
  advice: { x: 200, y: 89, towards: "advisorStep" },
  perch: { x: 200, y: 46, towards: "advice" },
  outside: { x: 226, y: 130, towards: "advisorStep" },
  shopDoor: { x: 262, y: 130, towards: "outside" },
  rugLeft: { x: 320, y: 130, towards: "shopDoor" },
  shelf: { x: 320, y: 155, towards: "rugLeft" },
  till: { x: 320, y: 112, towards: "rugLeft" },
  rugRight: { x: 350, y: 130, towards: "rugLeft" },
  besideShelf: { x: 350, y: 155, towards: "rugRight" },
  shopSide: { x: 372, y: 130, towards: "rugRight" },
  counterEnd: { x: 372, y: 68, towards: "shopSide" },
  counter: { x: 322, y: 68, towards: "counterEnd" },
  curtain: { x: 380, y: 40, towards: "counterEnd" },
};

export const VAULT = { x: 25, y: 180 };
export const TILL = { x: 349, y: 62 };

export const spotOf = (place) => PLACES[place];

function wayToCrossing(place) {
  return place ? [place, ...wayToCrossing(PLACES[place].towards)] : [];
}

/** The places passed after leaving `from`, ending with `to`. */
export function route(from, to) {
  const [out, back] = [wayToCrossing(from), wayToCrossing(to)];
  const turn = out.find((place) => back.includes(place));
  return [...out.slice(1, out.indexOf(turn) + 1), ...back.slice(0, back.indexOf(turn)).reverse()];
}
