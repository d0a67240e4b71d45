// Conveniences on top of pages that work without them. Listeners sit on the document, so they outlast swapped content.
import "./copy.js";
import "./live.js";
import "./shorten.js";
import "./tips.js";
import { all, on } from "./dom.js";

/** @type {Record<string, string | undefined>} */
const SHORTCUTS = { "/": "q", c: "url" };
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

document.addEventListener("keydown", (event) => {
  const focused = document.activeElement;
  const isTyping = focused?.matches("input:not([type=checkbox], [type=radio]), select, textarea");
  if (event.key === "Escape") {
    closeMenus(null);
    if (isTyping && focused instanceof HTMLElement) focused.blur();
  }
  // The address field has the focus at first, and no address begins with a slash.
  const isIdle = event.key === "/" && focused instanceof HTMLInputElement && focused.matches(".lead input") && !focused.value;
  const field = document.getElementById(SHORTCUTS[event.key] ?? "");
  if (field && (!isTyping || isIdle) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    field.focus();
  }
});

/** @param {EventTarget | null} clicked */
function closeMenus(clicked) {
  for (const menu of all(".menu[open]", HTMLDetailsElement)) {
    menu.open = clicked instanceof Node && menu.contains(clicked);
  }
}
document.addEventListener("click", (event) => {
  closeMenus(event.target);
});

on("click", "[data-select-all]", HTMLElement, () => {
  const boxes = all(".links [name=id]", HTMLInputElement);
  const select = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = select;
});

// It is for dragging. Here, the content security policy would stop it with an error.
on("click", "[data-bookmarklet]", HTMLElement, (_, event) => {
  event.preventDefault();
});

for (const field of all("input[name=zone]", HTMLInputElement)) {
  field.value = ZONE;
}

// A shared page has no account to take a time zone from.
if (document.querySelector("[data-wants-zone]")) {
  const url = new URL(location.href);
  url.searchParams.set("zone", ZONE);
  location.replace(url);
}
