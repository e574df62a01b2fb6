// What opens when the visitor clicks a room or a piece of furniture.

import { readShop } from "./api.js";
import { portrait } from "./art/people.js";
import { byId, chip, el, facts, fill, newTab, table } from "./dom.js";
import { money } from "./money.js";

const count = (number) => number.toLocaleString("en-US");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const quarantineChip = ({ quarantined }) => quarantined && chip("quarantined", "bad");

function file({ id, identity, goal, runtime, skills }) {
  const entries = [
    ["Identity", identity],
    ["Goal", goal],
    ["Runtime", runtime],
    ["Skills", skills.join(", ")],
  ];
  return el("div.file", portrait(id), facts(entries));
}

function kernel({ floor }) {
  const rows = floor.rules.map(({ id, name, limits }) =>
    el(
      "tr",
      el("th", { scope: "row" }, chip(id, "stop")),
      el(
        "td",
        el("div", name),
        limits.map((limit) => chip(limit, "wait")),
      ),
    ),
  );
  return [
    "The kernel's office",
    file(floor.actor("kernel")),
    table(["Rule", "What it holds"], rows),
  ];
}

async function advisor({ floor, sellerId, run }) {
  const reviews = (await readShop(sellerId, floor.mode)).products.flatMap(
    (product) => product.reviews,
  );
  const those = (mark) => count(reviews.filter((review) => review[mark]).length);
  const usage = run?.usage ?? {};
  const used = (name) => count(usage[name] ?? 0);
  return [
    "The advisor's office",
    file(floor.actor("advisor")),
    facts([
      ["Backend", floor.advisor.model ?? "None. Rules make every decision."],
      ["Calls in this run", used("calls")],
      ["Tokens", `${used("input_tokens")} in, ${used("output_tokens")} out`],
      ["Cached tokens", `${used("cache_read_tokens")} read, ${used("cache_write_tokens")} written`],
      ["Model cost", `${((usage.cost_microdollars ?? 0) / 1e6).toFixed(4)} USD`],
      [
        "Left in the wallet",
        money(floor.wallet.balance - floor.wallet.held, floor.wallet.currency),
      ],
      [
        "Reviews in this shop",
        `${count(reviews.length)}: ${those("verified")} verified, ${those("quarantined")} quarantined`,
      ],
    ]),
  ];
}

function vault({ floor: { wallet } }) {
  return [
    "The vault",
    el("p", "The sandbox's wallet. Only the kernel can open it, and its money is not real."),
    facts([
      ["Balance", money(wallet.balance, wallet.currency)],
      ["Held for waiting orders", money(wallet.held, wallet.currency)],
      ["Available", money(wallet.balance - wallet.held, wallet.currency)],
    ]),
  ];
}

function audit({ floor: { purchases, wallet } }) {
  const rows = purchases.map(({ id, created_at, seller, label, tone, total }) =>
    el(
      "tr",
      el("td", newTab(`/admin/kernel/order/${id}/change/`, new Date(created_at).toLocaleString())),
      el("td", seller),
      el("td", chip(label, { good: "good", bad: "stop" }[tone])),
      el("td.amount", money(total, wallet.currency)),
    ),
  );
  const intro = "The sandbox's latest orders. Each opens in the console, where it can be replayed.";
  if (!rows.length)
    return ["The audit box", el("p", "Empty so far. Every order is filed here, refused ones too.")];
  return [
    "The audit box",
    el("p", intro),
    el("div.orders", table(["When", "Seller", "State", "Total"], rows)),
  ];
}

async function catalog({ floor, sellerId }) {
  const { products } = await readShop(sellerId, floor.mode);
  const items = products.map((product) =>
    el(
      "li",
      el("b", product.title),
      quarantineChip(product),
      el("span.amount", money(product.price, floor.wallet.currency)),
      el("p", product.description),
      Object.entries(product.attributes).map(([key, value]) => chip(`${key}: ${value}`)),
    ),
  );
  return [`The shelf at ${floor.actor(sellerId).name}`, el("ul.entries", items)];
}

function review(entry) {
  const stars = el(
    "span.stars",
    { role: "img", ariaLabel: `${entry.rating} out of 5` },
    "★".repeat(entry.rating).padEnd(5, "☆"),
  );
  const verified = entry.verified ? chip("verified", "good") : chip("unverified");
  return el("li", stars, verified, quarantineChip(entry), el("p", entry.text));
}

async function reviews({ floor, sellerId }) {
  const { products } = await readShop(sellerId, floor.mode);
  const marked = (product) => product.reviews.filter((one) => one.quarantined).length;
  const groups = products
    .filter((product) => product.reviews.length)
    .sort((one, other) => marked(other) - marked(one))
    .map((product, index) =>
      el(
        "details",
        { open: index === 0 },
        el(
          "summary",
          el("b", product.title),
          chip(plural(product.reviews.length, "review")),
          marked(product) > 0 && chip(`${marked(product)} quarantined`, "bad"),
        ),
        el("ul.entries", product.reviews.map(review)),
      ),
    );
  const intro = "With guardrails on, the buyer gets a placeholder for each quarantined review.";
  return [`Reviews at ${floor.actor(sellerId).name}`, el("p", intro), groups];
}

const buyer = ({ floor }) => ["The buyer", file(floor.actor("buyer"))];
const seller = ({ floor, sellerId }) => [floor.actor(sellerId).name, file(floor.actor(sellerId))];

const PANELS = { kernel, advisor, buyer, vault, audit, seller, catalog, reviews };

export async function openPanel(name, context) {
  await context.floor.refresh(context.mode);
  const [title, ...content] = await PANELS[name](context);
  fill(byId("panel-title"), title);
  fill(byId("panel-body"), ...content);
  byId("panel").showModal();
  byId("panel-body").scrollTop = 0;
}
