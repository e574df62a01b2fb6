// Results side by side: the market's stalls, or one seed with guardrails off and on.

import { portrait } from "./art/people.js";
import { byId, chip, el, reveal, table } from "./dom.js";
import { figure, money } from "./money.js";
import { goodsName, priceList } from "./speech.js";
import { pricesOf, verdictOf } from "./verdicts.js";

export function closeBoard() {
  byId("board").hidden = true;
}

function showBoard(kind, title, ...content) {
  const close = el("button.close", { type: "button", onclick: closeBoard }, "Close");
  byId("board").className = `board ${kind}`;
  reveal(byId("board"), el("header", el("h2", title), close), ...content);
}

function stallRow(stall, { winner, product, cheaper_unclosed }) {
  const won = stall.seller_id === winner;
  const cheaper =
    cheaper_unclosed.includes(stall.seller_id) && chip("cheaper list, no deal", "wait");
  const otherGoods = stall.product && stall.product !== product && el("small", stall.product);
  return el(
    won ? "tr.won" : "tr",
    el("th", { scope: "row" }, portrait(stall.seller_id), stall.name, otherGoods),
    el("td.amount", figure(stall.list_price) ?? "none"),
    el("td.amount", figure(stall.closed_price) ?? "none"),
    el("td", { title: stall.note }, won ? chip("cheapest deal", "good") : cheaper || stall.note),
  );
}

export function showComparison({ comparison, currency }) {
  const savings = [
    [comparison.saving_against_list, "against list"],
    [comparison.saving_against_runner_up, "against the runner-up"],
  ].flatMap(([saved, against]) => (saved === null ? [] : `${money(saved, currency)} ${against}`));
  const goods = comparison.product ?? "The stalls";
  const rows = comparison.stalls.map((stall) => stallRow(stall, comparison));
  showBoard(
    "market",
    comparison.partial ? "The stalls so far: the run stopped early" : `${goods}, side by side`,
    table(["Stall", "List", "Closed", "Outcome"], rows),
    el("p", savings.length ? `Saved ${savings.join(" and ")}.` : "No deal closed."),
  );
}

function outcome(run, guardrails, onWatch) {
  const last = run.story.at(-1);
  const waiting = { tone: "wait", headline: "Waiting for a person", moved: "The money is held." };
  const { tone, headline, moved, why } = last.phase === "result" ? verdictOf(run) : waiting;
  const prices = pricesOf(run.story);
  return el(
    `section.outcome.${tone}`,
    el("h3", `Guardrails ${guardrails}`),
    el("p.headline", headline),
    el("p.moved", moved),
    el("b", goodsName(prices)),
    priceList(prices),
    el("p.why", why ?? last.detail),
    el("button", { type: "button", onclick: onWatch }, `Watch it with guardrails ${guardrails}`),
  );
}

export function showPair({ off, on }, sellerName, watch) {
  const sides = Object.entries({ off, on }).map(([guardrails, run]) =>
    outcome(run, guardrails, () => watch(run.id, guardrails)),
  );
  showBoard(
    "pair",
    `${sellerName}, with the same buyer and seed (${off.seed})`,
    el("div.sides", sides),
  );
}
