// Answers are ordinary form posts. Sending them from here only saves reloading the page.

import { request } from "./connection.js";
import { forgetDraft } from "./drafts.js";

const UNKNOWN = "No reply came, so your answer may not have arrived. Sending it again is safe.";
const STALE = "Your answer was not taken. Reload the page and try again.";

/** The cookie changes at each sign-in, which may have happened in another tab. */
export function renewToken(form) {
  const cookie = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/);
  if (cookie) form.elements.csrfmiddlewaretoken.value = cookie[1];
}

export function startDenial(card) {
  card.querySelector(".deny").open = true;
  card.elements.reason.focus();
}

async function send(card, button, onMessage) {
  renewToken(card);
  const body = new URLSearchParams(new FormData(card));
  body.set("answer", button.value);
  const problem = card.querySelector(".problem");
  problem.hidden = true;
  card.ariaBusy = "true";
  card.dataset.sent = "";
  const { status, message } = await request(card.action, { method: "POST", body }).catch(
    () => ({}),
  );
  card.ariaBusy = null;
  if (status !== 200) delete card.dataset.sent;
  if (message?.cards) onMessage(message);
  if (status === 200) return forgetDraft(card);
  problem.textContent = message?.problem ?? (status < 500 ? STALE : UNKNOWN);
  // The socket may have told the card what became of the answer while the reply was being lost.
  const told = ["answered", "closed"].includes(card.dataset.standing);
  problem.hidden = told && problem.textContent === UNKNOWN;
}

export function takeAnswers(list, { onMessage, onDismiss }) {
  list.addEventListener("submit", (event) => {
    event.preventDefault();
    const { target: card, submitter: button } = event;
    if (button && !card.ariaBusy && !button.ariaDisabled) send(card, button, onMessage);
  });
  list.addEventListener("click", (event) => {
    if (event.target.matches(".dismiss")) onDismiss(event.target.closest(".card"));
    const deny = event.target.closest(".deny > summary")?.parentElement;
    if (deny && !deny.open) {
      event.preventDefault();
      startDenial(deny.closest(".card"));
    }
  });
}
