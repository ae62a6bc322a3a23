// Runs once for each panel. Gradio provides `element` and `trigger`.
const opened = new Set();

element.addEventListener("click", (event) => {
  const summary = event.target.closest("summary");
  if (summary) opened[summary.parentElement.open ? "delete" : "add"](summary.textContent);

  const button = event.target.closest("button");
  if (!button) return;
  const { action, copy, link } = button.dataset;
  if (action !== undefined) return trigger("click", { action });
  if (copy === undefined && link === undefined) return;
  const text = copy ?? location.href.split("#")[0] + link;
  // The clipboard is closed to a page that is served over plain HTTP.
  if (!navigator.clipboard) return void prompt("Copy this:", text);
  navigator.clipboard.writeText(text).then(
    () => {
      button.classList.add("copied");
      setTimeout(() => button.classList.remove("copied"), 1500);
    },
    () => prompt("Copy this:", text),
  );
});

// A redraw would close the folds that the reader has opened.
new MutationObserver(() => {
  for (const summary of opened.size ? element.querySelectorAll("details:not([open]) > summary") : []) {
    if (opened.has(summary.textContent)) summary.parentElement.open = true;
  }
}).observe(element, { childList: true, subtree: true, characterData: true, attributeFilter: ["open"] });
