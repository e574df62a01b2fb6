// Changing the page without moving what a person is about to press.

const SETTLE = 700;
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
  const typing = list.contains(document.activeElement) && document.activeElement.type === "textarea";
  const inside = !document.hidden && (typing || list.contains(pointedAt()));
  return inside || Date.now() - touchedAt < 4_000;
}

function top(element) {
  return element.getBoundingClientRect().top;
}

/** The element to hold still: the controls in use or, once scrolled, the first ones in sight. */
function anchorIn(list) {
  const card = pointedAt()?.closest(".card") ?? document.activeElement?.closest(".card");
  if (card) return card.querySelector(".answer");
  const inSight = [...list.querySelectorAll(".answer")].find((each) => top(each) > 0);
  return scrollY > 0 ? inSight : null;
}

/** Runs `change`, and scrolls to undo any shift. An Approve that slid into reach rests briefly. */
export function steadily(list, change) {
  const anchor = anchorIn(list);
  const anchorTop = anchor && top(anchor);
  const before = new Map([...list.querySelectorAll(".approve")].map((each) => [each, top(each)]));
  change();
  if (anchor?.isConnected) scrollBy(0, top(anchor) - anchorTop);
  for (const button of list.querySelectorAll(".approve")) {
    const stayed = Math.abs(top(button) - before.get(button)) < 4;
    const inReach = pointer ? pointedAt() === button : touchedAt > 0;
    if (stayed || !inReach) continue;
    button.ariaDisabled = "true";
    setTimeout(() => (button.ariaDisabled = null), SETTLE);
  }
}
