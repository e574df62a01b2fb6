// The whole transcript, with who worded each line and who made each decision.

import { portrait } from "./art/people.js";
import { byId, chip, el, fill } from "./dom.js";
import { sourceChip } from "./speech.js";

const modelChip = ({ source }) => source === "model" && sourceChip(source, "decided");

function line(step, speaker) {
  const labels = [
    sourceChip(step.said_source ?? step.source, "talk"),
    modelChip(step),
    step.quarantined && chip("quarantined", "bad"),
  ];
  const said = el(
    "div",
    el("b", speaker.name),
    labels,
    el("p", step.said),
    el("small", step.detail ? `${step.title}. ${step.detail}` : step.title),
  );
  return el(`li.line.${step.actor}`, portrait(speaker.id), said);
}

function event(step) {
  const labels = [step.rules.length > 0 && chip("kernel", "stop"), modelChip(step)];
  return el("li.event", el("b", step.title), labels, el("p", step.detail));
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
