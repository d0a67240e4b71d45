import { on } from "./dom.js";

const CONFIRMATION_MS = 2500;

/**
 * Browsers withhold the clipboard API on plain HTTP, where only the old command works.
 * @param {string} text
 * @returns {Promise<boolean>}
 */
async function write(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const focused = document.activeElement;
    const field = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
    (focused?.closest("main, .card") ?? document.body).append(field);
    field.select();
    const isCopied = document.execCommand("copy");
    field.remove();
    if (focused instanceof HTMLElement) focused.focus();
    return isCopied;
  }
}

/** @param {HTMLElement} button */
export async function copy(button) {
  const label = button.querySelector("span");
  if (!label || !(await write(button.dataset.copy ?? ""))) return;
  if (button.classList.contains("copied")) return;
  const [shown, spoken] = [label.textContent, button.ariaLabel];
  // Voice control needs the name to hold the visible word.
  label.textContent = button.ariaLabel = "Copied";
  button.classList.add("copied");
  setTimeout(() => {
    [label.textContent, button.ariaLabel] = [shown, spoken];
    button.classList.remove("copied");
  }, CONFIRMATION_MS);
}

on("click", "[data-copy]", HTMLElement, copy);
