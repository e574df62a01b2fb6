import { renewToken } from "./answers.js";
import { takeKeys } from "./keys.js";
import { keepLive } from "./live.js";
import { showTimes } from "./times.js";

const list = document.getElementById("cards");
if (list) keepLive(list);
takeKeys();
document.querySelector(".account").addEventListener("submit", ({ target }) => renewToken(target));
showTimes();
setInterval(showTimes, 1000);
