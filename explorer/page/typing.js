// Follows the text box for the panel of chips. Gradio provides `element`, `props`, `server` and `trigger`.
// A Gradio event costs the browser time for every component of the page, so a keystroke goes straight
// to the server, and only a pause is an event.
const PAUSE_MS = 300;
let asking = false;
let waiting = null;
let pause;
let latest = null;

async function ask() {
  asking = true;
  try {
    while (waiting !== null) {
      const request = { key: fieldValue("key"), filled: fieldValue("filled"), text: waiting };
      waiting = null;
      latest = (await server.answer(request)) ?? props.value;
      if (!patchChips(element, latest)) props.value = latest; // Gradio would walk every chip, a frame later
    }
  } finally {
    asking = false;
    pause = setTimeout(() => {
      props.value = latest ?? props.value; // so that Gradio knows what is shown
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
