// Sends the import form and shows the server's progress and report as they arrive.

const form = document.getElementById("import");
const report = document.getElementById("report");
const failure = document.getElementById("failure");
const progress = document.getElementById("progress");
const [status, bar] = progress.children;

async function* lines(response) {
  let rest = "";
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const whole = (rest + part.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}

function showProgress({ stage, done, total }) {
  status.textContent = total
    ? `${stage === "saving" ? "Saving" : "Reading"} row ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`
    : "Reading the file";
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}

function showReport({ html, skipped }) {
  report.innerHTML = html; // rendered, and escaped, by the server
  const download = document.getElementById("skipped");
  if (download) download.href = URL.createObjectURL(new Blob([skipped], { type: "text/csv" }));
}

async function send(body) {
  const limit = Number(form.elements.file.dataset.maxBytes);
  if (body.get("file").size > limit) throw new Error(`The file is over ${limit / 2 ** 20} MB.`);
  const response = await fetch(form.action, { method: "POST", body });
  if (response.redirected) throw new Error("You were signed out; sign in and try again.");
  if (!response.ok) throw new Error(`The server answered ${response.status}; nothing was saved.`);
  for await (const line of lines(response)) {
    if (line.html) return showReport(line);
    showProgress(line.progress);
  }
  throw new Error("The server stopped answering. Preview the file to see whether it was saved.");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  const chosen = body.getAll("column").filter(Boolean);
  body.delete("column");
  for (const choice of chosen) body.append("column", choice);

  showProgress({});
  [form.inert, progress.hidden, failure.hidden] = [true, false, true];
  try {
    await send(body);
  } catch (error) {
    [failure.textContent, failure.hidden] = [error.message, false];
  } finally {
    [form.inert, progress.hidden] = [false, true];
  }
});

// Only what has been previewed can be imported.
form.addEventListener("input", ({ target }) => {
  if (target.name === "column") form.requestSubmit();
  else if (target.name === "file") report.replaceChildren();
  else form.elements.save?.remove();
});
