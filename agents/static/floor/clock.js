// Story time: it runs at the chosen speed, can be paused, and passes at once while skipping.

export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Clock {
  speed = 1;
  paused = false;
  skipping = false;
  catchingUp = false; // After a reload, with what the visitor has seen already.
  #spans = new Set();

  /** Resolves after so many story milliseconds, reporting progress from 0 to 1 on the way. */
  wait(length, onProgress = () => {}) {
    return new Promise((resolve) => {
      this.#spans.add({ length, passed: 0, onProgress, resolve });
      this.advance(0);
    });
  }

  /** The same for a movement, which takes no time for someone who asked for less of it. */
  move(length, onProgress) {
    return this.wait(reducedMotion.matches ? 0 : length, onProgress);
  }

  advance(elapsed) {
    for (const span of this.#spans) {
      if (!this.paused) span.passed += elapsed * this.speed;
      const done = this.skipping || this.catchingUp || span.passed >= span.length;
      span.onProgress(done ? 1 : span.passed / span.length);
      if (done) {
        this.#spans.delete(span);
        span.resolve();
      }
    }
  }

  skip() {
    this.skipping = true;
    this.advance(0);
  }

  /** Abandons every wait, and with it whatever scene was waiting. */
  reset() {
    this.#spans.clear();
    this.catchingUp = false;
    this.skipping = false;
  }
}
