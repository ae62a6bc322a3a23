// What a panel of views does in the browser, in the page and in the widget alike.

// Calls `send` with the JSON of each action that is clicked or typed in `element`.
function listen(element, send) {
  const DOUBLE_CLICK_MS = 400;
  const opened = new Set();
  const foldName = (fold) => fold.dataset.fold ?? fold.firstElementChild.textContent;
  let last = { json: null, at: 0 };
  let used = null; // the control that sent the latest action

  function act(control, fields = {}) {
    const value = control.dataset.action;
    const result = control.closest("[data-result]")?.dataset;
    const action = result ? { type: "Choose", shown: result.for ?? "", result: result.result, value } : JSON.parse(value);
    const json = JSON.stringify({ ...action, ...fields });
    if (json === last.json && performance.now() - last.at < DOUBLE_CLICK_MS) return;
    last = { json, at: performance.now() };
    used = control;
    send(json);
  }

  element.addEventListener("click", (event) => {
    const fold = event.target.closest("summary")?.parentElement;
    if (fold) opened[fold.open ? "delete" : "add"](foldName(fold));
    const button = event.target.closest("button");
    if (button?.dataset.action !== undefined) act(button);
    else if (button?.dataset.copy !== undefined) copy(button, button.dataset.copy);
    else if (button?.dataset.link !== undefined) copy(button, addressToShare() + button.dataset.link);
  });
  element.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches("input[data-action]")) target.blur(); // JupyterLab cancels its default
  });
  element.addEventListener("change", ({ target }) => {
    if (target.matches("input[data-action]")) act(target, { typed: target.value });
  });

  // A redraw would close the folds that the reader has opened, and drop the keyboard's place.
  new MutationObserver(() => {
    // A browser goes on showing what was typed in a box, whatever its redrawn value is.
    for (const box of element.querySelectorAll("input[data-action]:not(:focus)")) box.value = box.defaultValue;
    for (const fold of opened.size ? element.querySelectorAll("details:not([open])") : []) {
      if (opened.has(foldName(fold))) fold.open = true;
    }
    if (used && !used.isConnected) {
      if (document.activeElement === document.body) focusNear(element, used.dataset.action);
      used = null;
    }
  }).observe(element, { childList: true, subtree: true, characterData: true, attributeFilter: ["open", "data-action"] });
}

// On the button that took the place of the one with this action, or else on the nearest view at or above `element`.
function focusNear(element, action) {
  const withoutRevision = (json) => json.replace(/"shown":"\w*"/, "");
  const controls = [...element.querySelectorAll("[data-action]")];
  const successor = controls.find((each) => withoutRevision(each.dataset.action) === withoutRevision(action));
  if (successor) return successor.focus({ preventScroll: true });
  const isAtOrAbove = (panel) => !(element.compareDocumentPosition(panel) & Node.DOCUMENT_POSITION_FOLLOWING);
  const panels = [...document.querySelectorAll(".shows-view")].filter(isAtOrAbove);
  const nearest = panels.findLast((panel) => panel.querySelector(".explorer:not(:has(progress))")?.innerText);
  if (!nearest) return;
  nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
}

// Without the owner's secret, and without the query string, in which a private Space carries its access token.
function addressToShare() {
  return location.origin + location.pathname.replace(/owner-[0-9a-f]{32}\/$/, "");
}

function copy(button, text) {
  // The clipboard is closed to a page that is served over plain HTTP.
  if (!navigator.clipboard) return void prompt("Copy this:", text);
  navigator.clipboard.writeText(text).then(
    () => {
      button.classList.add("copied");
      setTimeout(() => button.classList.remove("copied"), 1500);
    },
    () => prompt("Copy this:", text),
  );
}

// Brings the chips up to date at a keystroke, after which most lines are as they were.
// Returns false, and does nothing, if it is not the same tokenizer's chips that are there.
function patchChips(element, html) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
  const shown = element.querySelector("[data-for]");
  if (!shown || !fresh || shown.dataset.for !== fresh.dataset.for) return false;
  const view = shown.firstElementChild;
  const lines = [...fresh.firstElementChild.children];
  for (const surplus of [...view.children].slice(lines.length)) surplus.remove();
  lines.forEach((line, at) => {
    if (!view.children[at]) view.append(line);
    else if (!view.children[at].isEqualNode(line)) view.children[at].replaceWith(line);
  });
  return true;
}

function charactersIn(element) {
  const PIXELS_A_CHARACTER = 8;
  return Math.floor(((element?.clientWidth ?? 0) - 10) / PIXELS_A_CHARACTER);
}

// Calls `changed` with the characters that fit in a line of `element`, now and whenever that changes.
function watchWidth(element, changed) {
  let known, settle;
  new ResizeObserver(() => {
    clearTimeout(settle);
    const characters = charactersIn(element);
    // A scroll bar that comes and goes with the chips must not have them drawn again and again.
    if (characters <= 0 || Math.abs(characters - known) <= 2) return;
    settle = setTimeout(() => changed((known = characters)), known ? 200 : 0);
  }).observe(element);
}
