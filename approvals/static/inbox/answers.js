// Answers are ordinary form posts. Sending them from here only saves reloading the page.

import { request } from "./connection.js";

const UNKNOWN = "No reply came, so your answer may not have arrived. Sending it again is safe.";
const STALE = "Your answer was not taken. Reload the page and try again.";

function csrfToken(card) {
  // The cookie changes at each sign-in, which may have happened in another tab.
  const cookie = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/);
  return cookie?.[1] ?? card.elements.csrfmiddlewaretoken.value;
}

async function send(card, button, onMessage) {
  const body = new URLSearchParams(new FormData(card));
  body.set("answer", button.value);
  body.set("csrfmiddlewaretoken", csrfToken(card));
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
  if (status === 200) return;
  problem.textContent = message?.problem ?? (status < 500 ? STALE : UNKNOWN);
  problem.hidden = false;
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
      deny.open = true;
      deny.querySelector("textarea").focus();
    }
  });
}
