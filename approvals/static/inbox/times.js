// Times in the reader's own zone, counted on the server's clock.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const full = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  day: "numeric",
  month: "short",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const relative = new Intl.RelativeTimeFormat("en");

let skew = 0;

export function setClock(serverNow) {
  skew = serverNow - Date.now();
}

function ago(moment, now) {
  const past = now - moment;
  if (past < MINUTE) return "just now";
  if (past < HOUR) return relative.format(-Math.floor(past / MINUTE), "minute");
  if (past < DAY) return relative.format(-Math.floor(past / HOUR), "hour");
  if (past < 14 * DAY) return relative.format(-Math.floor(past / DAY), "day");
  return `on ${date.format(moment)}`;
}

function remaining(left) {
  if (left <= 0) return "overdue";
  if (left < MINUTE) return `${Math.floor(left / 1000)} s left`;
  if (left < 2 * HOUR) return `${Math.floor(left / MINUTE)} min left`;
  if (left < 3 * DAY) return `${Math.floor(left / HOUR)} h left`;
  return `${Math.floor(left / DAY)} days left`;
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function showTimes(root = document) {
  const now = Date.now() + skew;
  for (const time of root.querySelectorAll("time[data-style]")) {
    const moment = Date.parse(time.dateTime);
    time.title ||= full.format(moment);
    write(time, time.dataset.style === "ago" ? ago(moment, now) : time.title);
  }
  for (const countdown of root.querySelectorAll("[data-until]")) {
    const left = Date.parse(countdown.dataset.until) - now;
    write(countdown, remaining(left));
    countdown.classList.toggle("soon", left < 2 * HOUR);
  }
}
