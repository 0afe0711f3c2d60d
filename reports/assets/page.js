"use strict";

// Hovering over a mark, or touching it, shows its values.
const tip = document.getElementById("tip");
function showTip(event) {
  const mark = event.target.closest("[data-tip]");
  tip.hidden = !mark;
  if (!mark) return;
  const name = mark.closest("[data-name]")?.dataset.name;
  tip.textContent = (name ? name + "\n" : "") + mark.dataset.tip;
  tip.style.left = "0";
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const above = event.clientY - tip.offsetHeight - 12;
  tip.style.left = Math.max(4, Math.min(event.clientX + 12, room)) + "px";
  tip.style.top = (above > 0 ? above : event.clientY + 20) + "px";
}
document.addEventListener("pointermove", showTip);
document.addEventListener("pointerdown", showTip);
document.addEventListener("scroll", () => { tip.hidden = true; });

// A saved figure carries its light colours as plain attributes, which every drawing program reads.
function standalone(svg) {
  const copy = svg.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  svg.style.colorScheme = "light";
  svg.querySelectorAll("*").forEach((element, i) => {
    const style = getComputedStyle(element);
    for (const property of ["fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width", "stroke-dasharray", "text-anchor"]) {
      copies[i].setAttribute(property, style.getPropertyValue(property).replaceAll("px", ""));
    }
    for (const name of ["class", "data-tip", "data-name"]) copies[i].removeAttribute(name);
  });
  svg.removeAttribute("style");
  copy.setAttribute("font-family", "Helvetica, Arial, sans-serif");
  copy.setAttribute("font-size", "12");
  return new XMLSerializer().serializeToString(copy);
}

for (const svg of document.querySelectorAll("figure > svg")) {
  const button = Object.assign(document.createElement("button"), { className: "save", textContent: "Save SVG" });
  button.addEventListener("click", () => {
    const link = document.createElement("a");
    link.href = "data:image/svg+xml;charset=utf-8," + encodeURIComponent(standalone(svg));
    link.download = svg.getAttribute("aria-label").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-") + ".svg";
    link.click();
  });
  svg.before(button);
}

// Paper can't unfold anything.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
