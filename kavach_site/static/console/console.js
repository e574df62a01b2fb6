// A second click sends nothing. Forms that fund, refund or grant are also safe to send twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".k-form[method=post]")) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});

// The browser's Back button brings a page back as it was left.
window.addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll(".k-form")) form.ariaBusy = null;
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  if (!navigator.clipboard) return; // there is none over plain HTTP; the text is left selected
  await navigator.clipboard.writeText(source.textContent);
  button.textContent = "Copied";
});

// Unfold's pages have no main landmark, and no block that could wrap one.
document.addEventListener("DOMContentLoaded", () => {
  document.querySelector("#main, .login #page")?.setAttribute("role", "main");
});

// Unfold writes a chosen file's name into the nearest text field, which it takes for its own.
document.addEventListener(
  "change",
  (event) => {
    if (event.target.type === "file") event.stopPropagation();
  },
  { capture: true },
);
