// Evaluates to the faults of the open report, as a reader would meet them.
(() => {
  const faults = [];
  const fault = (condition, text) => condition && faults.push(text);
  const overlap = (a, b, slack) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;

  for (const details of document.querySelectorAll("details")) details.open = true;
  const root = document.documentElement;
  const headline = document.querySelector("h1");
  fault(root.scrollWidth > root.clientWidth, "the page scrolls sideways");
  fault(!headline.textContent || headline.getBoundingClientRect().bottom > innerHeight, "the answer isn't on the first screen");
  fault(document.scripts.length !== 1 || document.querySelector("[onerror], [onload], marquee"), "a name became markup");
  fault(/\bNaN\b|[+-]Inf\b|%!|<nil>/.test(document.body.textContent), "a number is garbled");
  for (const box of document.querySelectorAll(".scroll")) fault(box.scrollWidth > box.clientWidth, "a table is cut off");
  for (const image of document.images) fault(!image.naturalWidth, `picture ${image.alt} is broken`);

  const figures = document.querySelectorAll("figure > svg");
  fault(!figures.length, "there is no figure");
  for (const svg of figures) {
    const name = svg.getAttribute("aria-label");
    const frame = svg.getBoundingClientRect();
    fault(!svg.querySelector("[data-tip]"), `${name}: nothing is drawn`);
    fault(/NaN|Inf\b/.test(svg.innerHTML), `${name}: a coordinate isn't a number`);
    const labels = [...svg.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([text, box], i) => {
      const spill = Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
      fault(spill > 1, `${name}: "${text}" is cut off`);
      for (const [other, otherBox] of labels.slice(0, i)) fault(overlap(box, otherBox, 2), `${name}: "${text}" covers "${other}"`);
    });
  }
  return faults;
})()
