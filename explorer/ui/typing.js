// Follows the text box for the panel of chips. Gradio provides `element`, `props`, `server` and `trigger`.
// A Gradio event costs the browser time for every component of the page, so a keystroke goes straight
// to the server, and only a pause is an event.
const PAUSE_MS = 300;
let asking = false;
let waiting = null;
let pause;

async function ask() {
  asking = true;
  try {
    while (waiting !== null) {
      const text = waiting;
      waiting = null;
      props.value = (await server.answer({ key: sessionStorage.explorerVisit, text })) ?? props.value;
    }
  } finally {
    asking = false;
    pause = setTimeout(() => {
      element.classList.remove("typing");
      trigger("submit");
    }, PAUSE_MS);
  }
}

document.addEventListener("input", (event) => {
  if (!element.isConnected || !event.target.closest("#text")) return;
  clearTimeout(pause);
  element.classList.add("typing");
  waiting = event.target.value;
  if (!asking) ask();
});
