// Half-written reasons. The tab keeps them, for their writer alone, across a reload or a sign-in.

function keyOf(card) {
  return `reason:${document.body.dataset.viewer}:${card.id}`;
}

export function restoreDraft(card) {
  const [box, draft] = [card.elements.reason, sessionStorage.getItem(keyOf(card))];
  if (!box || !draft) return;
  box.value = draft;
  box.closest("details").open = true;
  card.classList.add("opened");
}

export function forgetDraft(card) {
  sessionStorage.removeItem(keyOf(card));
}

export function keepDrafts(list) {
  for (const card of list.children) restoreDraft(card);
  list.addEventListener("input", ({ target }) => {
    sessionStorage.setItem(keyOf(target.form), target.value);
  });
}
