// Evaluates to the faults of the open report on paper. Columns stand in for pages: a browser breaks both by the same rules.
(() => {
  const faults = [];
  const printed = document.getElementById("values")?.innerText.replace(/\s+/g, " ") ?? "";
  for (const svg of document.querySelectorAll("figure > svg")) {
    const marks = [...svg.querySelectorAll("[data-tip]:not(.cloud)")];
    for (const mark of marks.length > 400 ? [] : marks) {
      if (!printed.includes(mark.dataset.tip.replace(/\s+/g, " ").trim())) faults.push(`"${mark.dataset.tip}" isn't printed`);
    }
  }

  const gap = 100;
  const width = document.body.clientWidth;
  document.body.style.cssText = `height: ${innerHeight}px; column-width: ${width}px; column-gap: ${gap}px; column-fill: auto`;
  const pageOf = (element, part = 0) => Math.floor(([...element.getClientRects()].at(part).left + scrollX + gap / 2) / (width + gap));
  const content = "svg, td, .picture, dd";
  for (const title of document.querySelectorAll("section:not(#values) h2, .panel > :is(h3, summary)")) {
    const first = title.closest(".panel, section").querySelector(content);
    if (first && pageOf(title) !== pageOf(first, -1)) faults.push(`a page ends between "${title.textContent}" and its figure`);
  }
  document.body.removeAttribute("style");
  return faults;
})()
