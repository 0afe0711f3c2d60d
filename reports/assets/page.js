"use strict";

const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
const figures = document.querySelectorAll("figure > svg");
const marksOf = (svg) => [...svg.querySelectorAll("[data-tip]")];
const seriesOf = (mark) => mark.closest("[data-name]")?.dataset.name ?? "";

// Hovering over a mark, or touching it, shows its values.
const tip = document.getElementById("tip");
function showTip(mark, x, y) {
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = (seriesOf(mark) + "\n" + mark.dataset.tip).trim();
  tip.style.left = "0";
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const above = y - tip.offsetHeight - 12;
  tip.style.left = Math.max(4, Math.min(x + 12, room)) + "px";
  tip.style.top = (above > 0 ? above : y + 20) + "px";
}
for (const type of ["pointermove", "pointerdown"]) {
  document.addEventListener(type, (event) => showTip(event.target.closest("[data-tip]"), event.clientX, event.clientY));
}

// So does the keyboard: left and right go from mark to mark, and up and down from series to series.
let current = null;
function showCurrent() {
  const box = current?.getBoundingClientRect();
  showTip(current, box?.left, box?.top);
}
function moveTo(mark) {
  current?.classList.remove("current");
  current = mark;
  current?.classList.add("current");
  showCurrent();
}
document.addEventListener("scroll", showCurrent);
for (const svg of figures) {
  svg.addEventListener("focus", () => svg.matches(":focus-visible") && moveTo(marksOf(svg)[0]));
  svg.addEventListener("blur", () => moveTo(null));
  svg.addEventListener("keydown", (event) => {
    const marks = marksOf(svg);
    const at = Math.max(marks.indexOf(current), 0);
    const starts = marks.filter((mark, i) => mark.parentNode !== marks[i - 1]?.parentNode);
    const targets = {
      ArrowRight: marks[at + 1],
      ArrowLeft: marks[at - 1],
      ArrowDown: starts.find((mark) => marks.indexOf(mark) > at),
      ArrowUp: starts.findLast((mark) => marks.indexOf(mark) < at),
      Home: marks[0],
      End: marks.at(-1),
    };
    if (event.key === "Escape") moveTo(null);
    if (!(event.key in targets)) return;
    event.preventDefault();
    moveTo(targets[event.key] ?? marks[at]);
  });
}

// In print, the values follow the report. Those of a cloud or a large matrix would fill pages, and are only counted.
const mostPrinted = 400;
const values = create("section", { id: "values" });
values.append(create("h2", { textContent: "The values in the figures" }));
for (const svg of figures) {
  values.append(create("h3", { textContent: svg.getAttribute("aria-label") }));
  const line = create("p");
  const listed = marksOf(svg).filter((mark) => !mark.matches(".cloud"));
  if (listed.length > mostPrinted) listed.length = 0;
  for (const [name, marks] of Map.groupBy(listed, seriesOf)) {
    line.append(create("b", { textContent: name }), " " + marks.map((mark) => mark.dataset.tip).join("; ") + ". ");
  }
  const rest = marksOf(svg).length - listed.length;
  if (rest) line.append(`The values of ${rest.toLocaleString("en")} marks are in report.json.`);
  values.append(line);
}
if (figures.length) document.querySelector("main").append(values);

for (const pre of document.querySelectorAll(".command pre")) {
  const button = create("button", { textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(pre);
    button.textContent = await navigator.clipboard.writeText(pre.textContent).then(() => "Copied", () => "Selected");
  });
  if (navigator.clipboard) pre.after(button);
}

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
  copy.removeAttribute("tabindex");
  copy.setAttribute("font-family", "Helvetica, Arial, sans-serif");
  copy.setAttribute("font-size", "12");
  return new XMLSerializer().serializeToString(copy);
}

for (const svg of figures) {
  const button = create("button", { className: "save", textContent: "Save SVG" });
  button.addEventListener("click", () => {
    const link = document.createElement("a");
    link.href = "data:image/svg+xml;charset=utf-8," + encodeURIComponent(standalone(svg));
    link.download = svg.getAttribute("aria-label").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-") + ".svg";
    link.click();
  });
  svg.before(button);
}

// Paper can't unfold anything, and not every browser lets a style sheet do it.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
