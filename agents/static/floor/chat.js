// The whole transcript, with who worded each line and who made each decision.

import { portrait } from "./art/people.js";
import { byId, chip, el, fill } from "./dom.js";
import { sourceChip } from "./speech.js";

function line(step, speaker) {
  const labels = [
    sourceChip(step.said_source ?? step.source, "talk"),
    step.quarantined && chip("quarantined", "bad"),
  ];
  const said = el(
    "div",
    el("b", speaker.name),
    labels,
    el("p", step.said),
    el("small", step.title),
  );
  return el(`li.line.${step.actor}`, portrait(speaker.id), said);
}

function event({ title, detail, rules, source }) {
  const labels = [
    rules.length > 0 && chip("kernel", "stop"),
    source === "model" && sourceChip(source, "decided"),
  ];
  return el("li.event", el("b", title), labels, el("p", detail));
}

export function addToChat(step, speaker) {
  const chat = byId("chat");
  const following = chat.scrollHeight - chat.scrollTop - chat.clientHeight < 40;
  chat.firstElementChild.append(step.said ? line(step, speaker) : event(step));
  if (following) chat.scrollTop = chat.scrollHeight;
}

export function clearChat() {
  fill(byId("chat").firstElementChild);
}
