// Follows the text box. Gradio provides `server` and `trigger`.
// A Gradio event costs the browser time for every component of the page, so a keystroke goes straight
// to the server, and only a pause is an event.
const PAUSE_MS = 300;
let asking = false;
let waiting = null;
let pause;
let latest = null;

function show(html, isFinal) {
  if (html) dispatchEvent(new CustomEvent("explorer-chips", { detail: { html, isFinal } }));
}

async function ask() {
  asking = true;
  try {
    while (waiting !== null) {
      const draws = document.body.dataset.view === "Compare";
      const request = { key: fieldValue("key"), filled: fieldValue("filled"), text: waiting, draws };
      waiting = null;
      show((latest = await server.answer(request)), false);
    }
  } finally {
    asking = false;
    pause = setTimeout(() => {
      show(latest, true);
      document.querySelector("#chips")?.classList.remove("typing");
      trigger("submit");
    }, PAUSE_MS);
  }
}

document.addEventListener("input", (event) => {
  if (!event.target.closest("#text")) return;
  clearTimeout(pause);
  document.querySelector("#chips")?.classList.add("typing");
  waiting = event.target.value;
  if (!asking) ask();
});
