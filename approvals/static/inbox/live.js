// Applies to the list what the socket and the server's replies say.

import { takeAnswers } from "./answers.js";
import { Cards, WAITING } from "./cards.js";
import { connect, forAnother, request } from "./connection.js";
import { keepDrafts } from "./drafts.js";
import { announce, showCount, showState } from "./status.js";
import { setClock, showTimes } from "./times.js";

const REFILL_BELOW = 10;

export function keepLive(list) {
  const cards = new Cards(list, announce);
  const more = document.getElementById("more");
  const source = new URL(list.dataset.source, location);
  const considered = new Set();
  let left = {};
  let reading = Promise.resolve();
  let queued = false;

  async function read(url) {
    const { status, message } = await request(url).catch(() => ({}));
    return status === 200 && !forAnother(message) ? message : null;
  }

  /** However often it is asked, one reading is under way and at most one waits. */
  function readList() {
    if (queued) return;
    queued = true;
    reading = reading.then(async () => {
      queued = false;
      onReply(await read(source));
    });
  }

  async function readBackground(card) {
    const [news] = (await read(card.action))?.cards ?? [];
    if (news) cards.showBackground(card, news);
  }

  /** The socket tells of every order, so a page with a search asks the server what belongs on it. */
  function onSocket(message) {
    setClock(message.now);
    if (message.type === "ping") return;
    const whole = !cards.single && !source.search;
    showFigures(message);
    show(message, { adding: whole });
    if (whole) showExtent(message);
    else if (message.type === "snapshot" || (!cards.single && hasNewcomer(message))) readList();
    if (message.type === "changed" && runningLow(message)) readList();
  }

  /** The socket's figures are never older than a reply's, which may have been slow to come. */
  function onReply(message) {
    if (!message) return;
    if (forAnother(message)) return showState("other-person");
    setClock(message.now);
    if (document.body.dataset.connection !== "live") showFigures(message);
    show(message, { adding: message.type === "snapshot" });
    if (message.type === "snapshot") showExtent(message);
  }

  function showFigures(message) {
    left = message.left;
    showCount(message.count);
  }

  function show(message, { adding }) {
    cards.show(message.cards, { adding });
    for (const figure of list.querySelectorAll("[data-left]")) {
      const text = left[figure.dataset.left];
      if (text && figure.textContent !== text) figure.textContent = text;
    }
    for (const { id } of message.cards) {
      const card = document.getElementById(id);
      if (card?.querySelector(".background").open) readBackground(card);
    }
    if (message.recent && !cards.single) {
      document.getElementById("recent").innerHTML = message.recent;
    }
    showTimes();
  }

  function showExtent(message) {
    more.hidden = message.waiting <= cards.waiting.length;
    if (message.next_limit) {
      const next = new URL(source);
      next.searchParams.set("limit", message.next_limit);
      more.querySelector("a").href = next;
    }
    if (message.type === "snapshot") catchUp(message.cards);
  }

  /** A card that a snapshot leaves out may have ended while the page was not listening. */
  function catchUp(listed) {
    const ids = new Set(listed.map((each) => each.id));
    for (const card of cards.all) {
      const open = [WAITING, "AUTHORIZED"].includes(card.dataset.state);
      if (open && !ids.has(card.id)) read(card.action).then(onReply);
    }
  }

  function hasNewcomer(message) {
    const before = considered.size;
    for (const { id, state, step, standing } of message.cards) {
      const absent = state === WAITING && !document.getElementById(id);
      if (absent) considered.add(`${id} ${step} ${standing}`);
    }
    return considered.size > before;
  }

  function runningLow(message) {
    if (!more || more.hidden) return false;
    const mine = cards.waiting.filter((card) => card.dataset.standing === "open").length;
    return mine < Math.min(message.count, REFILL_BELOW);
  }

  more?.querySelector("a").addEventListener("click", (event) => {
    event.preventDefault();
    source.search = event.target.search;
    history.replaceState(null, "", source);
    readList();
  });
  list.addEventListener(
    "toggle",
    ({ target }) => target.matches(".background[open]") && readBackground(target.closest(".card")),
    { capture: true },
  );
  setClock(Number(list.dataset.now));
  keepDrafts(list);
  takeAnswers(list, { onMessage: onReply, onDismiss: (card) => cards.dismiss(card) });
  showState("connecting");
  connect({ source, onMessage: onSocket, onRead: onReply, onState: showState });
}
