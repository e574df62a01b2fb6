// What the page says of itself: the count, the connection, and news for a screen reader.

const STATES = {
  connecting: ["Connecting"],
  live: ["Live"],
  polling: ["Delayed", "Live updates are interrupted, so this list is read every few seconds."],
  offline: ["Offline", "Not connected: this list may be out of date. Reconnecting…"],
  "signed-out": ["Signed out", "You are signed out."],
  forbidden: ["No access", "You no longer hold the approver role."],
  "other-person": ["Signed out", "You are signed out, and someone else has signed in."],
};
const SHUT_OUT = ["signed-out", "forbidden", "other-person"];

const byId = (id) => document.getElementById(id);

export function announce(sentence) {
  const line = Object.assign(document.createElement("p"), { textContent: sentence });
  byId("announcer").append(line);
  setTimeout(() => line.remove(), 10_000);
}

export function showCount(count) {
  document.title = document.title.replace(/^(\(\d+\) )?/, count ? `(${count}) ` : "");
  Object.assign(byId("count"), { textContent: count, hidden: !count });
}

export function showState(state) {
  if (document.body.dataset.connection === state) return;
  const [label, warning] = STATES[state];
  document.body.dataset.connection = state;
  Object.assign(byId("connection"), { textContent: label, hidden: false });
  byId("warning").hidden = !warning;
  byId("warning").querySelector("span").textContent = warning ?? "";
  for (const link of byId("warning").querySelectorAll("a")) {
    link.hidden = link.dataset.when !== state;
  }
  if (SHUT_OUT.includes(state)) showCount(0);
}
