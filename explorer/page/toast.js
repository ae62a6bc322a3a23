// The panel that shows why an action failed. It is always there, so it also carries every action to the server.
addEventListener("explorer-action", ({ detail }) => trigger("submit", { action: detail }));
element.addEventListener("click", ({ target }) => target.closest("button") && (props.value = ""));
addEventListener("keydown", ({ key }) => key === "Escape" && (props.value = ""));
addEventListener("focusin", nameEngineChips);

// A Gradio event costs the browser time for every component of the page, so progress is asked for and drawn here.
async function followProgress() {
  const bars = [...document.querySelectorAll("progress[data-job]")].filter((bar) => bar.checkVisibility());
  const steps = bars.length ? await server.list_steps(fieldValue("key")).catch(() => null) : null;
  for (const bar of bars) {
    const [text, share] = steps?.[bar.dataset.job] ?? [];
    if (text === undefined || !bar.isConnected) continue;
    bar.nextElementSibling.textContent = text;
    if (share === null) bar.removeAttribute("value");
    else bar.value = share;
  }
  setTimeout(() => requestAnimationFrame(followProgress), 300);
}
followProgress();
