// What a reload must not lose: the errand, the run being played and how far it has got.

const KEY = "kavach.floor";

export function recall() {
  return JSON.parse(sessionStorage.getItem(KEY)) ?? {};
}

export function remember(changes) {
  sessionStorage.setItem(KEY, JSON.stringify({ ...recall(), ...changes }));
}
