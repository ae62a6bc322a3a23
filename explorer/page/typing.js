// Follows the text box for the panel of chips. Gradio provides `element`, `props`, `server` and `trigger`.
// A Gradio event costs the browser time for every component of the page, so a keystroke goes straight
// to the server, and only a pause is an event.
const PAUSE_MS = 300;
let asking = false;
let waiting = null;
let pause;
let latest = null;

// Gradio would walk every chip, a frame later. Most lines are as they were.
function draw(html) {
  latest = html;
  const shown = element.querySelector(".explorer");
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
  if (!shown || !fresh) return void (props.value = html);
  const lines = [...fresh.children];
  for (const surplus of [...shown.children].slice(lines.length)) surplus.remove();
  lines.forEach((line, at) => {
    if (!shown.children[at]) shown.append(line);
    else if (!shown.children[at].isEqualNode(line)) shown.children[at].replaceWith(line);
  });
}

async function ask() {
  asking = true;
  try {
    while (waiting !== null) {
      const text = waiting;
      waiting = null;
      draw((await server.answer({ key: sessionStorage.explorerVisit, text })) ?? props.value);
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
