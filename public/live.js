// Keeps parts of a page current, with HTML that the server rendered.
import { all, fieldsOf, on, partOf } from "./dom.js";

const TYPING_PAUSE_MS = 150;
const REFRESH_MS = 4000;

/** @type {WeakMap<Element, AbortController>} */
const pending = new WeakMap();

/**
 * Fetches after a pause in typing. A newer request for the same owner cancels this one.
 * @param {Element} owner
 * @param {URL | string} url
 * @param {(html: string) => void} show
 */
function fetchLatest(owner, url, show) {
  pending.get(owner)?.abort();
  const controller = new AbortController();
  pending.set(owner, controller);
  const load = async () => {
    // A redirect means that the session has ended, and the sign-in page is no fragment.
    const response = await fetch(url, { signal: controller.signal, redirect: "manual" });
    if (response.ok) show(await response.text());
  };
  // What is shown stays if the request fails, and the next keystroke or round tries again.
  setTimeout(() => void load().catch(() => undefined), TYPING_PAUSE_MS);
}

/** @param {HTMLFormElement} form */
function applyLive(form) {
  const url = new URL(form.getAttribute("action") ?? location.pathname, location.href);
  url.search = new URLSearchParams(fieldsOf(form).filter(([, value]) => value)).toString();
  const id = form.dataset.live ?? "";
  fetchLatest(form, url, (html) => {
    document.getElementById(id)?.replaceWith(partOf(html, id) ?? "");
    history.replaceState(null, "", url);
  });
}
on("input", "form[data-live]", HTMLFormElement, applyLive);

on("input", "form", HTMLFormElement, (form, event) => {
  for (const echo of all("[data-echo]", HTMLElement, form)) {
    const names = echo.dataset.from?.split(" ") ?? [];
    if (!(event.target instanceof Element) || !names.includes(event.target.getAttribute("name") ?? "")) continue;
    const url = new URL(echo.dataset.echo ?? "", location.href);
    for (const [name, value] of fieldsOf(form)) if (names.includes(name)) url.searchParams.set(name, value);
    fetchLatest(echo, url, (html) => {
      echo.parentElement?.querySelector(":scope > .error")?.remove();
      echo.parentElement?.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
      echo.innerHTML = html;
    });
  }
});

for (const part of all("[data-refresh]", HTMLElement)) {
  setInterval(() => {
    if (!document.hidden) fetchLatest(part, part.dataset.refresh ?? "", (html) => (part.innerHTML = html));
  }, REFRESH_MS);
}
