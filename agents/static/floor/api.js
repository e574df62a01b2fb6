// Every request that the floor makes.

const LONG_POLL_SECONDS = 20;
const LONGEST_PAUSE = 5000;

class Refusal extends Error {}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function call(path, options) {
  const response = await fetch(path, options);
  if (response.status === 401)
    throw new Refusal("You have been signed out. Reload to sign in again.");
  if (response.ok) return response.json();
  const { message } = await response.json().catch(() => ({}));
  const Failure = response.status < 500 ? Refusal : Error;
  throw new Failure(message ?? `The server answered with status ${response.status}.`);
}

export const readFloor = (mode) => call(`/v1/floor?mode=${mode}`);

export const readShop = (sellerId, mode) => call(`/v1/floor/shops/${sellerId}?mode=${mode}`);

/** Starts a run on a worker, and resolves as soon as it has an id. */
export function startRun(path, options, signal) {
  const token = document.querySelector("[name=csrfmiddlewaretoken]").value;
  return call(`${path}?background=true`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": token },
    body: JSON.stringify(options),
    signal,
  });
}

/** Sends `lost` each time a run cannot be read, and `back` when it can be again. */
export const connection = new EventTarget();

/** Yields the run each time its story has grown, until it is done. Outlasts any outage. */
export async function* follow(runId, signal) {
  let [run, failures] = [{ story: [] }, 0];
  while (!run.done) {
    const query = `after=${run.story.length}&wait=${failures ? 0 : LONG_POLL_SECONDS}`;
    try {
      run = await call(`/v1/scenarios/${encodeURIComponent(runId)}?${query}`, { signal });
    } catch (error) {
      if (signal.aborted || error instanceof Refusal) throw error;
      failures += 1;
      connection.dispatchEvent(new Event("lost"));
      await pause(Math.min(500 * 2 ** failures, LONGEST_PAUSE));
      continue;
    }
    if (failures) connection.dispatchEvent(new Event("back"));
    failures = 0;
    yield run;
  }
}

/** Yields the run when it comes to wait for a person, and when it ends. */
export async function* outcomesOf(runId, signal) {
  let told = 0;
  for await (const run of follow(runId, signal)) {
    if (run.story.length > told && (run.done || run.story.at(-1).phase === "waiting")) yield run;
    told = run.story.length;
  }
}

/** What Checkout needs, once the rail has answered; null if the order is no longer to be paid. */
export async function paymentOf(runId) {
  for (;;) {
    const { order } = await call(`/v1/scenarios/${encodeURIComponent(runId)}`);
    if (order.state !== "AUTHORIZED") return null;
    if (order.payment) return order.payment;
    await pause(1000);
  }
}
