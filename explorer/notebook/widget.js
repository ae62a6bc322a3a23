
// The widget in the browser. The panels' script stands before this one.
const PAUSE_MS = 300;
const SILENCE_MS = 1500;
const VIEWS = ["Compare", "Spacing", "Trace", "Chat"];
const VERBATIM = 'spellcheck="false" autocorrect="off" autocapitalize="off" autocomplete="off"';
const FRAME = `
  <div class="bench">
    <div class="shows-view" data-panel="_bench"></div>
    <div class="add"><input name="token" aria-label="Add a token" placeholder="A token, such as <sep>" ${VERBATIM}>
      <button type="button">Add</button></div>
    <details><summary>Load options</summary><div class="shows-view" data-panel="_options"></div></details>
  </div>
  <div class="shows-view" data-panel="_refusal"></div>
  <textarea name="text" aria-label="Text" rows="2" ${VERBATIM}></textarea>
  <div class="switches">
    <label><input type="checkbox" name="add_special_tokens"> Add special tokens</label>
    <label><input type="checkbox" name="escapes"> Read escapes (\\n, \\u200b)</label>
  </div>
  <p class="silence" role="status">The kernel has not answered. If it was restarted, run this cell again.</p>
  <div class="shows-view" data-panel="_first"></div>
  <div class="views">${VIEWS.map((view) => `<button type="button" value="${view}">${view}</button>`).join("")}</div>
  <div class="shows-view" data-panel="_status"></div>
  <div class="shows-view" data-panel="_second"></div>`;

function render({ model, el }) {
  const scope = model.get("_scope");
  el.classList.add("explorer-widget", scope);
  el.innerHTML = `<style></style>${FRAME}`;
  // Or JupyterLab takes keys that are typed here for its shortcuts.
  el.dataset.lmSuppressShortcuts = "true";
  const field = (name) => el.querySelector(`[name=${name}]`);

  let filled, view, pause, silence;
  let width = 100;
  let isAdding = false;
  let isAsking = false;
  let isWaiting = false; // something was typed since the last question

  function fill() {
    const fields = model.get("_fields");
    if (view === undefined) showView(fields.view);
    // The kernel's copy of what is typed here may lag behind. What is typed in another view of this widget comes so.
    if (fields.filled === filled && (isAsking || el.matches(":focus-within, .typing"))) return;
    filled = fields.filled;
    field("text").value = fields.text;
    for (const name of ["add_special_tokens", "escapes"]) field(name).checked = fields[name];
  }

  function showView(name) {
    view = name;
    for (const button of el.querySelectorAll(".views button")) button.ariaPressed = button.value === name;
  }

  function paused() {
    ask({ type: "_Paused", view, width });
  }

  // What is on screen must not pass for the answer, if none comes.
  function ask(message) {
    silence ??= setTimeout(() => el.classList.add("unanswered"), SILENCE_MS);
    model.send(message);
  }

  // One question at a time, so that a slow answer does not pile up keystrokes.
  function typed() {
    clearTimeout(pause);
    el.classList.add("typing");
    isWaiting = isAsking;
    if (isAsking) return;
    isAsking = true;
    sendFields();
  }

  function sendFields() {
    const switches = { escapes: field("escapes").checked, add_special_tokens: field("add_special_tokens").checked };
    ask({ type: "_Typed", filled, text: field("text").value, ...switches });
  }

  // An action may replace the text, so the kernel must first have all that was typed.
  function act(action) {
    if (isWaiting) sendFields();
    ask({ type: "_Acted", action });
  }

  model.on("msg:custom", ({ to, file, text }) => {
    clearTimeout(silence);
    silence = undefined;
    el.classList.remove("unanswered");
    if (file) Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([text])), download: file }).click();
    // Only now does it take the picture's place. A notebook that was reopened has no kernel behind its widgets.
    if (!el.classList.contains("live")) {
      el.classList.add("live");
      el.querySelector("style").textContent = `.${scope}-picture { display: none }`;
    }
    if (to === "_Acted" && isAdding) {
      isAdding = false;
      if (!model.get("_refusal")) field("token").value = "";
    }
    if (to !== "_Typed" || !isAsking) return;
    isAsking = false;
    if (isWaiting) typed();
    else pause = setTimeout(paused, PAUSE_MS);
  });

  for (const panel of el.querySelectorAll("[data-panel]")) {
    const name = panel.dataset.panel;
    function draw() {
      if (name !== "_first" || !patchChips(panel, model.get(name))) panel.innerHTML = model.get(name);
    }
    model.on(`change:${name}`, draw);
    draw();
    listen(panel, act);
  }
  model.on("change:_drawn", () => el.classList.toggle("typing", isAsking));
  model.on("change:_fields", fill);
  fill();

  for (const name of ["text", "add_special_tokens", "escapes"]) field(name).addEventListener("input", typed);
  function add() {
    const shown = el.querySelector("[data-panel=_options] [data-for]").dataset.for;
    act(JSON.stringify({ type: "AddToken", shown, typed: field("token").value }));
    isAdding = true;
  }
  el.querySelector(".add button").addEventListener("click", add);
  // Not a form, since JupyterLab cancels what Enter would do by itself.
  field("token").addEventListener("keydown", ({ key, isComposing }) => key === "Enter" && !isComposing && add());
  el.querySelector(".views").addEventListener("click", ({ target }) => {
    if (!target.value) return;
    showView(target.value);
    el.classList.add("typing");
    paused();
  });
  watchWidth(el, (characters) => {
    width = characters;
    paused();
  });
}

export default { render };
