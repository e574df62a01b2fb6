// The list of cards: arrivals, changes and departures.

import { restoreDraft } from "./drafts.js";
import { inUse, rest, steadily } from "./steady.js";
import { showTimes } from "./times.js";

const LINGER = 5_000;
const TIME_TO_NOTICE = 2_000;
export const WAITING = "AWAITING_APPROVAL";

export function byDeadline(a, b) {
  return a.dataset.deadline - b.dataset.deadline || (a.id < b.id ? -1 : 1);
}

function parse(news) {
  const fresh = document.createElement("div");
  fresh.innerHTML = news.html;
  showTimes(fresh);
  return fresh;
}

function replace(old, fresh) {
  if (old.innerHTML !== fresh.innerHTML) old.replaceChildren(...fresh.childNodes);
}

export class Cards {
  #list;
  #announce;
  #leaveAt = new WeakMap();
  #gone = new Set();

  constructor(list, announce) {
    this.#list = list;
    this.#announce = announce;
    this.single = "single" in list.dataset;
    setInterval(() => this.tidy(), 500);
  }

  get all() {
    return [...this.#list.children];
  }

  get waiting() {
    return this.all.filter((card) => card.dataset.state === WAITING);
  }

  /** Brings cards up to date and, if `adding`, adds those that the list lacks. */
  show(news, { adding }) {
    steadily(this.#list, () => {
      for (const each of news) {
        const card = document.getElementById(each.id);
        if (card) this.#update(card, each);
        else if (adding && each.state === WAITING && !this.#gone.has(each.id)) this.#add(each);
      }
    });
    this.tidy();
  }

  showBackground(card, news) {
    const [old, fresh] = [card, parse(news)].map((each) => each.querySelector(".background-body"));
    steadily(this.#list, () => replace(old, fresh));
  }

  dismiss(card) {
    steadily(this.#list, () => this.#remove(card));
  }

  /** Cards leave and take their places by deadline only while nobody is using the list. */
  tidy() {
    if (inUse(this.#list)) return;
    const leaving = this.all.filter((card) => this.#leaveAt.get(card) < Date.now());
    const sorted = this.all.filter((card) => !leaving.includes(card)).sort(byDeadline);
    const propped = this.all.filter((card) => card.style.minHeight);
    const inOrder = sorted.every((card, index) => card === this.#list.children[index]);
    if (inOrder && !leaving.length && !propped.length) return;
    steadily(this.#list, () => {
      for (const card of leaving) this.#remove(card);
      for (const card of propped) card.style.minHeight = "";
      const focused = document.activeElement;
      sorted.forEach((card, index) => {
        const there = this.#list.children[index];
        if (card !== there) this.#list.insertBefore(card, there);
      });
      focused?.focus({ preventScroll: true });
    });
  }

  #add(news) {
    const card = document.getElementById("frame").content.firstElementChild.cloneNode(true);
    card.id = news.id;
    card.setAttribute("action", news.path);
    card.setAttribute("aria-labelledby", `${news.id}-title`);
    card.insertAdjacentHTML("beforeend", news.html);
    card.classList.add("arrived");
    card.addEventListener("animationend", () => card.classList.remove("arrived"));
    this.#mark(card, news);
    restoreDraft(card);
    this.#list.append(card);
    this.#announce(`New request: ${news.news}`);
  }

  #update(card, news) {
    const step = Number(card.dataset.step);
    if (news.step < step || news.revision < Number(card.dataset.revision)) return;
    const ends = news.state !== WAITING && news.step > step;
    const focused = card.querySelector(":focus");
    if (news.step > step) {
      card.style.minHeight = `${card.offsetHeight}px`;
      card.querySelector(".problem").hidden = true;
      this.#announce(news.news);
    }
    for (const part of parse(news).querySelectorAll("[data-part]")) {
      replace(card.querySelector(`[data-part="${part.dataset.part}"]`), part);
    }
    this.#mark(card, news);
    this.#revise(card, news);
    if (ends) this.#end(card, news);
    // What had the focus may be gone or hidden now.
    if (focused && !focused.offsetParent) card.focus({ preventScroll: true });
  }

  #mark(card, { state, step, revision, standing, deadline }) {
    Object.assign(card.dataset, { state, step, revision, standing, deadline });
    showTimes(card);
  }

  /** An answer names the terms now shown, but a press meant for the old ones must not count. */
  #revise(card, news) {
    const { digest } = card.elements;
    const notice = card.querySelector(".revised");
    if (news.standing !== "open") notice.hidden = true;
    if (!digest || digest.value === news.digest) return;
    digest.value = news.digest;
    notice.hidden = news.standing !== "open";
    rest(card.querySelector(".approve"), TIME_TO_NOTICE);
  }

  /** A failure after approval, or a reason left half written, stays until it is cleared. */
  #end(card, news) {
    const reason = card.querySelector("textarea");
    const drafted = Boolean(reason?.value.trim()) && !("sent" in card.dataset);
    card.classList.toggle("drafted", drafted);
    if (reason) reason.readOnly = true;
    if (this.single) return;
    card.querySelector(".dismiss").hidden = false;
    const stays = drafted || news.failed || news.state === "AUTHORIZED";
    this.#leaveAt.set(card, stays ? Number.POSITIVE_INFINITY : Date.now() + LINGER);
  }

  /** The focus is not handed on, or a key meant for this order would reach the next. */
  #remove(card) {
    this.#gone.add(card.id);
    card.remove();
  }
}
