// What the page's panels share. It stands in the page's head, after the panels' script.

// One panel, the toast, passes every action on to the server.
function sendAction(action) {
  dispatchEvent(new CustomEvent("explorer-action", { detail: action }));
  const { type, tab } = JSON.parse(action);
  if (type === "OpenView") document.querySelector(`#views [role=tab][data-tab-id="${tab}"]`)?.focus();
}

function sendChoice(action, trigger) {
  const { type, value } = JSON.parse(action);
  if (type === "Choose" && !["download", "report"].includes(value)) trigger("submit", { action });
  else sendAction(action);
}

function fieldValue(id) {
  return document.querySelector(`#${id} textarea, #${id} input`)?.value ?? "";
}

// sessionStorage outlives a reload, and is this browser tab's alone. But a duplicated tab gets a copy of it,
// which it can tell by the mark that an open page leaves there.
function arrive(scope) {
  document.body.dataset.view ??= "Compare";
  const isCopy = "explorerIsOpen" in sessionStorage;
  const mark = () => (sessionStorage.explorerIsOpen = "yes");
  mark();
  addEventListener("pageshow", mark);
  addEventListener("pagehide", () => sessionStorage.removeItem("explorerIsOpen"));
  const fragment = location.hash;
  onhashchange = () => location.hash && location.reload();
  if (fragment) history.replaceState(null, "", location.pathname + location.search);
  const width = charactersIn(document.querySelector("#views"));
  return JSON.stringify({ key: sessionStorage[`explorerVisit ${scope}`] ?? "", is_copy: isCopy, width, fragment });
}

// Gradio gives each chip of a picker the same name.
function nameEngineChips() {
  for (const chip of document.querySelectorAll(".engines .token")) {
    const remove = chip.querySelector("[role=button]");
    const name = `Remove ${chip.textContent.trim()}`;
    if (remove && remove.ariaLabel !== name) remove.ariaLabel = name;
  }
}
