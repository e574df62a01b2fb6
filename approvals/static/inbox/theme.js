// The console's light or dark switch, and the compact list. Not a module, so that it runs before
// the first paint.
{
  const chosen = localStorage.getItem("adminTheme")?.replaceAll('"', "");
  if (chosen === "light" || chosen === "dark") document.documentElement.style.colorScheme = chosen;
  document.documentElement.classList.toggle("compact", localStorage.inboxCompact === "true");
}
