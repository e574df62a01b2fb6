// The compact list and the keyboard. No shortcut answers, or puts the focus on a button that does.

import { startDenial } from "./answers.js";
import { byDeadline } from "./cards.js";

const ITEMS = "#cards .card, .history .decided li > a";
const root = document.documentElement;
const compact = document.getElementById("compact");
let last = null;

function toggleCompact() {
  localStorage.inboxCompact = compact.ariaPressed = root.classList.toggle("compact");
  if (last?.contains(document.activeElement)) goTo(last);
}

function goTo(item) {
  const row = item.querySelector(".row");
  (row?.offsetParent ? row : item).focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

/** Goes on from the last order that had the focus, even if that one has left the list. */
function move(by) {
  const items = [...document.querySelectorAll(ITEMS)];
  let next = items[0];
  if (last?.isConnected) next = items[items.indexOf(last) + by];
  else if (last && by > 0) next = items.find((each) => byDeadline(each, last) > 0) ?? items.at(-1);
  else if (last) next = items.findLast((each) => byDeadline(each, last) < 0) ?? items[0];
  if (next) goTo(next);
}

function deny() {
  const card = document.activeElement.closest(".card");
  if (!["open", "barred"].includes(card?.dataset.standing)) return;
  card.classList.add("opened");
  startDenial(card);
}

function leave(box) {
  const card = box.closest(".card");
  if (card) goTo(card);
  else box.blur();
}

const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  d: deny,
  c: toggleCompact,
  "/": () => document.getElementById("search").focus(),
  "?": () => document.getElementById("keys").toggleAttribute("open"),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") leave(event.target);
  } else if (event.key in SHORTCUTS) {
    event.preventDefault();
    SHORTCUTS[event.key]();
  }
}

function onClick(event) {
  const row = event.target.closest(".row");
  if (!row || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  row.ariaExpanded = row.parentElement.classList.toggle("opened");
}

export function takeKeys() {
  if (!compact) return;
  compact.hidden = document.getElementById("keys").hidden = false;
  compact.ariaPressed = root.classList.contains("compact");
  compact.addEventListener("click", toggleCompact);
  addEventListener("keydown", onKey);
  addEventListener("click", onClick);
  addEventListener("focusin", ({ target }) => (last = target.closest(ITEMS) ?? last));
}
