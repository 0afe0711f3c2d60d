"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const images = data.images;
const cards = [...document.querySelectorAll("nav button")];
const field = byId("label");
let current = 0;
let unsaved = false;
let storageWorks = true;

// Each label has its own item in the storage, so that two tabs can't undo each other's work.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    storageWorks = false;
    byId("warning").hidden = false;
  }
}

function load() {
  images.forEach((image, i) => {
    image.label = withStorage(storage => storage.getItem(image.key)) ?? "";
    cards[i].lastChild.textContent = image.label;
  });
}

function setLabel(label) {
  const image = images[current];
  if (label === image.label) return;
  image.label = cards[current].lastChild.textContent = label;
  withStorage(storage => storage.setItem(image.key, label));
  unsaved = true;
  keepInHistory();
}

// Chromium can forget a local file's storage across a reload, so the labels are also kept in the tab's history.
function keepInHistory() {
  try {
    history.replaceState(images.map(image => [image.key, image.label]), "");
  } catch {
    // Safari refuses calls that come too fast, and the next one makes up for it.
  }
}

// The classes keep their order, and so their numbers, for as long as an image has them.
let classes = [];
function updateClasses() {
  const used = new Set([...data.classes, ...images.map(image => image.label)]);
  classes = [...new Set([...classes, ...used])].filter(name => name && used.has(name));
}

// match returns the class that the typed text is, or else the first that it begins. A number begins no other.
function match() {
  const typed = field.value.trim().toLowerCase();
  if (!typed) return undefined;
  return classes.find(name => name.toLowerCase() === typed) ??
    classes.find(name => !/\d$/.test(typed) && name.toLowerCase().startsWith(typed));
}

function drawClasses() {
  const typed = field.value.trim().toLowerCase();
  const marked = match();
  const narrowed = typed !== "" && field.selectionStart === field.selectionEnd;
  const buttons = [];
  classes.forEach((name, i) => {
    if (narrowed && !name.toLowerCase().includes(typed)) return;
    const button = document.createElement("button");
    if (i < 9) button.appendChild(document.createElement("kbd")).textContent = i + 1;
    button.append(name);
    button.classList.toggle("marked", name === marked);
    button.tabIndex = -1;
    button.onclick = () => accept(name);
    buttons.push(button);
  });
  if (typed && marked?.toLowerCase() !== typed) {
    const button = document.createElement("button");
    button.append("New label: " + field.value.trim());
    button.classList.toggle("marked", marked === undefined);
    button.onclick = () => accept(field.value.trim());
    buttons.push(button);
  }
  byId("classes").replaceChildren(...buttons);
}

function drawStatus() {
  const done = images.filter(image => image.label).length;
  document.querySelector("progress").value = done;
  byId("status").textContent = `${done} of ${images.length} labelled` + (unsaved && done === images.length ? ". Now save the CSV." : "");
}

function show(index) {
  cards[current].ariaCurrent = "false";
  current = Math.max(0, Math.min(images.length - 1, index));
  const card = cards[current];
  card.ariaCurrent = "true";
  card.parentNode.scrollTop += card.getBoundingClientRect().top - card.parentNode.getBoundingClientRect().top - card.offsetHeight - 11;
  byId("picture").src = card.firstChild.src || "data:,";
  byId("picture").alt = card.title;
  byId("name").textContent = `${current + 1}. ${card.title}`;
  field.value = images[current].label;
  field.focus({preventScroll: true});
  field.select();
  updateClasses();
  drawClasses();
  drawStatus();
}

function accept(label) {
  setLabel(label);
  show(current + 1);
}

// finishTyping completes a label that was left half typed, as Enter would. A finished one stays as it is.
function finishTyping() {
  setLabel(match() ?? field.value.trim());
}

function moveTo(index) {
  finishTyping();
  show(index);
}

// A spreadsheet would run a cell that starts like a formula. The reader of labels takes the apostrophe off again.
const noFormula = text => /^\s*[-=+@]/.test(text) && !/^[-+]?\d+$/.test(text) ? "'" + text : text;
const quoted = text => /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;

function save() {
  finishTyping();
  const rows = images.map(image => [image.cell, noFormula(image.label), image.picked].map(quoted).join(",") + "\n");
  const text = "path,label,picked\n" + rows.join("");
  const link = document.createElement("a");
  // The byte order mark makes Excel read other scripts rightly.
  link.href = URL.createObjectURL(new Blob([/[^\0-\x7f]/.test(text) ? "\uFEFF" : "", text], {type: "text/csv"}));
  link.download = data.file;
  link.click();
  unsaved = false;
  show(current);
  byId("status").textContent += `. Saved as ${data.file} in your downloads.`;
}

field.addEventListener("input", () => {
  setLabel(field.value.trim());
  drawClasses();
  drawStatus();
});

document.addEventListener("keydown", event => {
  const digit = /^Digit([1-9])$/.exec(event.code)?.[1];
  if (event.isComposing) {
    return;
  } else if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s") {
    save();
  } else if (event.altKey && !event.ctrlKey && digit <= classes.length) {
    accept(classes[digit - 1]);
  } else if (event.key === "Enter" && event.target === field) {
    accept((event.shiftKey ? undefined : match()) ?? field.value.trim());
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    moveTo(current + (event.key === "ArrowDown" ? 1 : -1));
  } else {
    return;
  }
  event.preventDefault();
});

cards.forEach((card, i) => card.addEventListener("click", () => moveTo(i)));
byId("save").addEventListener("click", save);
addEventListener("storage", () => {
  load();
  show(current);
});
addEventListener("beforeunload", event => {
  if (unsaved && !storageWorks) event.preventDefault();
});

for (const [key, label] of history.state ?? []) {
  withStorage(storage => label && storage.getItem(key) === null && storage.setItem(key, label));
}

load();
show(Math.max(0, images.findIndex(image => !image.label)));
