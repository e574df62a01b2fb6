// Keeps a socket open, and reads over HTTP for as long as it cannot.

const SILENCE = 10_000; // the server pings every three seconds
const FIRST_RETRY = 500;
const SLOWEST_RETRY = 8_000;
const REFUSALS = { 401: "signed-out", 403: "forbidden" };

export async function request(url, options = {}) {
  const response = await fetch(url, {
    headers: { Accept: "application/json" },
    signal: AbortSignal.timeout(30_000),
    ...options,
  });
  return { status: response.status, message: await response.json().catch(() => null) };
}

/** Whether a message is for someone who has signed in since this page was opened. */
export function forAnother(message) {
  return Boolean(message?.viewer) && message.viewer !== document.body.dataset.viewer;
}

/** `onState` hears "live", "polling", "offline", "signed-out", "forbidden" or "other-person". */
export function connect({ source, onMessage, onRead, onState }) {
  let socket = null;
  let timer;
  let delay = FIRST_RETRY;
  let live = false;

  function after(wait, action) {
    clearTimeout(timer);
    timer = setTimeout(action, wait);
  }

  function open() {
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/inbox/`);
    after(SILENCE, lost);
    socket.onclose = lost;
    socket.onmessage = (event) => {
      const message = JSON.parse(event.data);
      if (forAnother(message)) return lost();
      after(SILENCE, lost);
      delay = FIRST_RETRY;
      if (!live) onState("live");
      live = true;
      onMessage(message);
    };
  }

  async function lost() {
    if (!socket) return;
    socket.onclose = socket.onmessage = null;
    socket.close();
    socket = null;
    clearTimeout(timer);
    if (live) onState("offline");
    live = false;
    // A browser hides why a socket was refused, but an ordinary request is told.
    const signal = AbortSignal.timeout(SILENCE);
    const { status, message } = await request(source, { signal }).catch(() => ({}));
    if (forAnother(message)) onState("other-person");
    else onState(status === 200 ? "polling" : (REFUSALS[status] ?? "offline"));
    if (status === 200 && message) onRead(message);
    after(delay * (0.75 + Math.random() / 2), open);
    delay = Math.min(delay * 2, SLOWEST_RETRY);
  }

  addEventListener("offline", lost);
  open();
}
