// Shows the value under the pointer in a chart or the heat map.
const GAP = 14;
const tip = Object.assign(document.createElement("div"), { className: "tip", ariaHidden: "true" });

/** @param {PointerEvent} event */
function show(event) {
  const text = event.target instanceof Element && event.target.closest("[data-tip]")?.getAttribute("data-tip");
  if (!text) {
    tip.remove();
    return;
  }
  tip.textContent = text.replace("|", "\n");
  document.body.append(tip);
  const left = Math.min(event.clientX - tip.offsetWidth / 2, document.body.clientWidth - tip.offsetWidth);
  tip.style.left = `${Math.max(left, 0).toFixed()}px`;
  tip.style.top = `${(event.clientY - tip.offsetHeight - GAP).toFixed()}px`;
}

document.addEventListener("pointermove", show);
document.addEventListener("pointerdown", show);
document.addEventListener("scroll", () => {
  tip.remove();
});
