// Plays a run's stored story on the map, step by step, while the worker is still writing it.

import { follow } from "./api.js";
import { closeBoard } from "./boards.js";
import { addToChat, clearChat } from "./chat.js";
import { Scenes } from "./scenes.js";
import { caption, hush, lowerBanner, slip } from "./speech.js";

/** Sends `step` after each step, `ended` after the last, and `trouble` if the run cannot be read. */
export class Player extends EventTarget {
  run = null;
  #following = new AbortController();

  constructor(map, floor) {
    super();
    Object.assign(this, { map, floor, clock: map.clock });
  }

  /** Stops whatever is playing and sets the floor for this seller. */
  clear(sellerId) {
    this.#following.abort();
    this.run = null;
    this.clock.reset();
    this.map.reset({ seller: this.floor.actor(sellerId), modelIsOn: this.floor.advisor.enabled });
    for (const wipe of [hush, lowerBanner, closeBoard, clearChat]) wipe();
    slip([]);
  }

  /** The steps before `from` pass at once: the visitor saw them before reloading. */
  async play(runId, sellerId, from = 0) {
    this.clear(sellerId);
    this.map.openShop(this.floor.actor(sellerId), "curtain");
    this.scenes = new Scenes(this.map, this.floor);
    this.#following = new AbortController();
    const { signal } = this.#following;

    let played = 0;
    try {
      for await (const run of follow(runId, signal)) {
        this.run = run;
        for (; played < run.story.length; played += 1) {
          this.clock.catchingUp = played < from;
          await this.#show(run, played);
          signal.throwIfAborted();
          this.#tell("step", played + 1);
        }
      }
      this.#tell("ended");
    } catch (error) {
      if (!signal.aborted) this.#tell("trouble", error);
    }
  }

  async #show(run, index) {
    const step = run.story[index];
    const { buyer, seller, kernel } = this.map;
    for (const actor of [buyer, seller, kernel]) actor.emote = null;
    const face = { seller: step.seller_id, kernel: "kernel" }[step.actor] ?? "buyer";
    caption(step.phase === "warning" ? "advisor" : face, step);
    addToChat(step, this.floor.actor(face));
    slip(run.story.slice(0, index + 1));
    await (this.scenes[step.phase]?.(step, run) ?? this.clock.wait(2500));
  }

  #tell(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
