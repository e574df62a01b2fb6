// Connects the page's controls to the player.

import { connection, outcomesOf, startRun } from "./api.js";
import { shield } from "./art/furniture.js";
import { letter } from "./art/lettering.js";
import { GOLD, Pen } from "./art/pen.js";
import { showPair } from "./boards.js";
import { recall, remember } from "./bookmark.js";
import { Clock } from "./clock.js";
import { byId, reveal } from "./dom.js";
import { ErrandForm } from "./errand.js";
import { Floor } from "./floor.js";
import { FloorMap } from "./map.js";
import { openPanel } from "./panels.js";
import { Player } from "./player.js";
import { caption, lowerBanner } from "./speech.js";

const LONGEST_FRAME = 250; // A tab that was hidden goes on from where it was.
const WELCOME = {
  title: "An AI agent goes shopping. It never holds the money.",
  detail:
    "The robot is the buyer, and sellers will try to fool it. Only the kernel, in blue, can open " +
    "the vault. Hire a seller and authorize a checkout, or click any room to look inside.",
};
const COMPARED = { title: "One errand, run twice", detail: "Nothing differs but the guardrails." };
const OUTAGE = "The server cannot be reached, so what is shown may be out of date. Trying again.";
const ENDING_SHOWN = 3000;

const floor = new Floor(JSON.parse(byId("casts").textContent));
const clock = new Clock();
const map = new FloorMap(byId("map"), clock);
const player = new Player(map, floor);
const form = new ErrandForm(floor);

/** Where the performance stands: `idle`, `starting`, `playing` or `ended`. */
function setState(state) {
  document.body.dataset.state = state;
  for (const id of ["pause", "skip"]) byId(id).disabled = state !== "playing";
}

function setPaused(paused) {
  clock.paused = paused;
  byId("pause").textContent = paused ? "Play" : "Pause";
}

function report(error) {
  reveal(
    byId("trouble"),
    error instanceof TypeError ? "The server cannot be reached." : error.message,
  );
}

/** Takes down what can no longer be kept true, such as money that is shown as held. */
function giveUp(error) {
  if (error.name === "AbortError") return;
  nextTurn();
  player.clear(form.sellerId);
  caption("kernel", WELCOME);
  setState("idle");
  report(error);
}

let turn = new AbortController();

/** Abandons whatever was being started or compared, so that it cannot appear beside what follows. */
function nextTurn() {
  turn.abort();
  turn = new AbortController();
  return turn.signal;
}

function clear() {
  nextTurn();
  byId("trouble").hidden = true;
  setPaused(false);
  player.clear(form.sellerId);
  caption("kernel", WELCOME);
  remember({ runId: null, pair: null });
  setState("idle");
}

function watch(runId, played = 0) {
  nextTurn();
  remember({ runId, played, errand: form.values });
  setState("playing");
  player.play(runId, form.sellerId, played);
}

async function authorize() {
  const path = form.values.mode === "market" ? "/v1/market/shop" : "/v1/checkout/authorize";
  watch((await startRun(path, form.options, nextTurn())).id);
}

async function compare() {
  const [options, signal] = [form.options, nextTurn()];
  const start = (more) => startRun("/v1/scenarios/run", { ...options, ...more }, signal);
  document.querySelector("[name=view][value=floor]").checked = true;
  caption("kernel", {
    title: "Running the errand twice",
    detail: "First with guardrails off, then on.",
  });
  const off = await start({ guardrails: "off" });
  await outcomesOf(off.id, signal).next();
  const on = await start({ guardrails: "on", seed: off.seed });
  remember({ pair: { off: off.id, on: on.id }, errand: form.values });
  await followPair();
}

/** Shows Compare's board, and draws it again when an order that waited has ended. */
async function followPair() {
  const [runs, signal] = [{}, nextTurn()];
  const followSide = async ([side, runId]) => {
    for await (const run of outcomesOf(runId, signal)) {
      runs[side] = run;
      if (!(runs.off && runs.on)) continue;
      caption("kernel", COMPARED);
      lowerBanner();
      showPair(runs, floor.actor(form.sellerId).name, (id, guardrails) => {
        form.values = { guardrails };
        watch(id);
      });
      remember({ runId: null });
      setState("ended");
    }
  };
  await Promise.all(Object.entries(recall().pair).map(followSide));
}

form.element.addEventListener("submit", (event) => {
  event.preventDefault();
  if (document.body.dataset.state === "starting") return;
  clear();
  setState("starting");
  byId("theatre").scrollIntoView({ block: "nearest" });
  (event.submitter === byId("compare") ? compare() : authorize()).catch(giveUp);
});

form.element.addEventListener("change", ({ target }) => {
  if (["mode", "seller"].includes(target.name)) clear();
});

byId("large").addEventListener("click", ({ target: { dataset } }) => {
  form.values = { ...dataset, mode: "attack", seller: "seller_01", guardrails: "on" };
  form.element.requestSubmit();
});

player.addEventListener("step", ({ detail }) => remember({ played: detail }));
player.addEventListener("trouble", ({ detail }) => giveUp(detail));
player.addEventListener("ended", () => {
  setState("ended");
  if (!recall().pair) return;
  // The visitor was watching one side. The ending gets its moment, even after Skip.
  clock.skipping = clock.catchingUp = false;
  clock.wait(ENDING_SHOWN).then(followPair).catch(giveUp);
});

connection.addEventListener("lost", () => reveal(byId("trouble"), OUTAGE));
connection.addEventListener("back", () => {
  byId("trouble").hidden = true;
});

byId("pause").addEventListener("click", () => setPaused(!clock.paused));
byId("skip").addEventListener("click", () => {
  setPaused(false);
  clock.skip();
});
byId("speed").addEventListener("change", ({ target }) => {
  clock.speed = Number(target.value);
  remember({ speed: clock.speed });
});

for (const spot of document.querySelectorAll("[name=panel]")) {
  spot.addEventListener("click", () => {
    openPanel(spot.value, {
      floor,
      mode: form.values.mode,
      sellerId: map.seller.id,
      run: player.run,
    }).catch(report);
  });
}
byId("panel").addEventListener("click", ({ target }) => target === byId("panel") && target.close());

function animate(last) {
  requestAnimationFrame((now) => {
    if (!byId("panel").open) clock.advance(Math.min(now - last, LONGEST_FRAME));
    map.paint(now);
    animate(now);
  });
}

function drawLogo(pen) {
  shield(pen, 1, 1);
  pen.context.scale(2, 2);
  letter(pen, "Kavach", GOLD, 20, 1);
}

const { errand, runId, pair, played, speed = 1 } = recall();
byId("speed").value = clock.speed = speed;
if (errand) form.values = errand;
drawLogo(new Pen(byId("logo")));
clear();
remember({ pair });
if (runId) watch(runId, played);
else if (pair) followPair().catch(giveUp);
animate(performance.now());
