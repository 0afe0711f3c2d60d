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
  const command = document.querySelector(".next pre");
  fault(command?.getBoundingClientRect().top > innerHeight, "the next step isn't on the first screen");
  for (const box of document.querySelectorAll(".table, .panel")) {
    fault(box.scrollWidth > box.clientWidth, `"${box.textContent.trim().slice(0, 40)}" is cut off`);
  }
  for (const link of document.links) fault(!document.querySelector(link.hash), `"${link.textContent}" leads nowhere`);
  for (const image of document.images) {
    fault(!image.naturalWidth, `picture ${image.alt} is broken`);
    fault(!image.parentNode.innerText.trim(), `picture ${image.alt} has no visible name`);
  }

  // The method, the simulations and what is folded away are for readers who want the theory's own words.
  const jargon = /\b(Gram|resolvent|NMI|ARI|[Ww]hite(ned)?|z)\b/;
  const forExperts = (element) => document.title.startsWith("rmtfeat simulate") || element.closest("details, #values, [aria-label=Method]");
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  for (let node; (node = texts.nextNode()); ) {
    const element = node.parentElement;
    if (!node.data.trim() || !element.checkVisibility()) continue;
    const scale = element.ownerSVGElement?.getScreenCTM().a ?? 1;
    fault(parseFloat(getComputedStyle(element).fontSize) * scale < 11, `"${node.data.slice(0, 40)}" is under 11 px`);
    fault(jargon.test(node.data) && !forExperts(element), `jargon: ${node.data}`);
    fault(/[\u0391-\u03c9]/.test(node.data) && element.closest("header") && !forExperts(element), `a symbol on the first screen: ${node.data}`);
    range.selectNode(node);
    if (range.getClientRects().length < 2 || element.closest(".strip, pre")) continue; // A long path has to break.
    for (const word of node.data.matchAll(/[A-Za-z]{2,}/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      fault([...range.getClientRects()].filter((box) => box.width).length > 1, `"${word[0]}" is split`);
    }
  }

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
  return [...new Set(faults)].map((text) => `at ${innerWidth} px: ${text}`);
})()
