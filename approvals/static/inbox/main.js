import { takeAnswers } from "./answers.js";
import { Cards } from "./cards.js";
import { connect, request } from "./connection.js";
import { setClock, showTimes } from "./times.js";

const REFILL_BELOW = 10;
const STATES = {
  connecting: ["Connecting"],
  live: ["Live"],
  polling: ["Delayed", "Live updates are interrupted, so this list is read every few seconds."],
  offline: ["Offline", "Not connected: this list may be out of date. Reconnecting…"],
  "signed-out": ["Signed out", "You are signed out."],
  forbidden: ["No access", "You no longer hold the approver role."],
};

const byId = (id) => document.getElementById(id);
const list = byId("cards");

function announce(sentence) {
  const line = Object.assign(document.createElement("p"), { textContent: sentence });
  byId("announcer").append(line);
  setTimeout(() => line.remove(), 10_000);
}

function showCount(count) {
  document.title = document.title.replace(/^(\(\d+\) )?/, count ? `(${count}) ` : "");
  Object.assign(byId("count"), { textContent: count, hidden: !count });
}

function showState(state) {
  if (document.body.dataset.connection === state) return;
  const [label, warning] = STATES[state];
  document.body.dataset.connection = state;
  Object.assign(byId("connection"), { textContent: label, hidden: false });
  byId("warning").hidden = !warning;
  byId("warning").querySelector("span").textContent = warning ?? "";
  byId("warning").querySelector("a").hidden = state !== "signed-out";
  if (state === "signed-out" || state === "forbidden") showCount(0);
}

function start() {
  const cards = new Cards(list, announce);
  const source = list.dataset.source;

  async function read(url) {
    const { status, message } = await request(url).catch(() => ({}));
    if (status === 200 && message) onReply(message);
  }

  /** The socket's count is never older than a reply's, which may have been slow to come. */
  function onReply(message) {
    onMessage(message, { recount: document.body.dataset.connection !== "live" });
  }

  function onMessage(message, { recount = true } = {}) {
    setClock(message.now);
    if (message.type === "ping") return;
    cards.show(message.cards);
    if (recount) showCount(message.count);
    if (message.type === "snapshot") catchUp(message.cards);
    if (cards.single) return;
    if (message.recent) byId("recent").innerHTML = message.recent;
    showTimes();
    byId("more").hidden = message.waiting <= cards.waiting.length;
    const mine = cards.waiting.filter((card) => card.dataset.standing === "open").length;
    if (message.type === "changed" && mine < Math.min(message.count, REFILL_BELOW)) read(source);
  }

  /** A card that a snapshot leaves out may have ended while the page was not listening. */
  function catchUp(listed) {
    const ids = new Set(listed.map((each) => each.id));
    for (const card of cards.all) {
      const open = ["AWAITING_APPROVAL", "AUTHORIZED"].includes(card.dataset.state);
      if (open && !ids.has(card.id)) read(card.action);
    }
  }

  setClock(Number(list.dataset.now));
  takeAnswers(list, { onMessage: onReply, onDismiss: (card) => cards.dismiss(card) });
  showState("connecting");
  connect({ source, onMessage, onState: showState });
}

if (list) start();
showTimes();
setInterval(showTimes, 1000);
