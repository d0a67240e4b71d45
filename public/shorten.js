// Paste and Enter puts the short link on the clipboard. A page that has just loaded may not do that, so this one stays.
import { copy } from "./copy.js";
import { all, fieldsOf, on, partOf } from "./dom.js";

on("submit", "[data-shorten]", HTMLFormElement, async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const body = new URLSearchParams(fieldsOf(form, event.submitter));
  const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
  const main = response && partOf(await response.text(), "main");
  if (!main?.querySelector("[data-shorten]")) {
    // The browser shows what went wrong. Sending the same form again cannot create a second link.
    form.submit();
    form.ariaBusy = null;
    return;
  }
  document.getElementById("main")?.replaceWith(main);
  history.replaceState(null, "", "/app/");
  all("[autofocus]", HTMLElement)[0]?.focus();
  await Promise.all(all("#fresh [data-copy]", HTMLElement).map(copy));
});

// A one-line field would join pasted lines with spaces, which can also be part of an address.
on("paste", "[data-shorten] [name=url]", HTMLInputElement, (field, event) => {
  const lines = event.clipboardData?.getData("text").trim().split(/\s*\n\s*/) ?? [];
  if (lines.length < 2) return;
  event.preventDefault();
  field.setRangeText(lines.join("\t"), field.selectionStart ?? 0, field.selectionEnd ?? 0, "end");
});
