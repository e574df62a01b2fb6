// Follows the console's light or dark switch. Not a module, so that it runs before the first paint.
{
  const chosen = localStorage.getItem("adminTheme")?.replaceAll('"', "");
  if (chosen === "light" || chosen === "dark") document.documentElement.style.colorScheme = chosen;
}
