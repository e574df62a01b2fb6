// Changing the page without moving what a person is about to press.

const SETTLE = 700;
const resting = new WeakMap();
let pointer = null;
let touchedAt = 0;

addEventListener("pointermove", (event) => {
  pointer = event.pointerType === "touch" ? null : { x: event.clientX, y: event.clientY };
});
document.documentElement.addEventListener("pointerleave", () => {
  pointer = null;
});
for (const name of ["touchstart", "touchmove"]) {
  addEventListener(name, () => (touchedAt = Date.now()), { passive: true });
}

function pointedAt() {
  return pointer && document.elementFromPoint(pointer.x, pointer.y);
}

/** Whether someone is pointing at, touching or typing in the list. */
export function inUse(list) {
  const typing =
    list.contains(document.activeElement) && document.activeElement.type === "textarea";
  const inside = !document.hidden && (typing || list.contains(pointedAt()));
  return inside || Date.now() - touchedAt < 4_000;
}

function top(element) {
  return element.getBoundingClientRect().top;
}

/** The card to hold still: the one in use or, once the page is scrolled, the first in sight. */
function anchorIn(list) {
  const used = pointedAt()?.closest(".card") ?? document.activeElement?.closest(".card");
  const inSight = [...list.children].find((card) => card.getBoundingClientRect().bottom > 0);
  return used ?? (scrollY > 0 ? inSight : null);
}

/** Notes where a card is. The result says how far its buttons, or failing those it, have moved. */
function watch(card) {
  const parts = [card.querySelector(".controls"), card].filter((part) => part?.offsetParent);
  const tops = parts.map(top);
  return () => {
    const index = parts.findIndex((part) => part.offsetParent);
    return index < 0 ? 0 : top(parts[index]) - tops[index];
  };
}

/** Runs `change`, and scrolls to undo any shift. An Approve that slid into reach rests briefly. */
export function steadily(list, change) {
  const anchor = anchorIn(list);
  const shift = anchor && watch(anchor);
  const before = new Map([...list.querySelectorAll(".approve")].map((each) => [each, top(each)]));
  change();
  if (shift) scrollBy(0, shift());
  for (const button of list.querySelectorAll(".approve")) {
    const stayed = Math.abs(top(button) - before.get(button)) < 4;
    const inReach = pointer ? pointedAt() === button : touchedAt > 0;
    if (inReach && !stayed && !button.ariaDisabled) rest(button, SETTLE);
  }
}

/** Makes a button ignore presses for a moment. */
export function rest(button, duration) {
  clearTimeout(resting.get(button));
  button.ariaDisabled = "true";
  resting.set(
    button,
    setTimeout(() => (button.ariaDisabled = null), duration),
  );
}
