// What a reload must not lose: the errand, the run being played, how far it has got, and Compare's pair.

const KEY = "kavach.floor";

export function recall() {
  return JSON.parse(sessionStorage.getItem(KEY)) ?? {};
}

export function remember(changes) {
  sessionStorage.setItem(KEY, JSON.stringify({ ...recall(), ...changes }));
}
