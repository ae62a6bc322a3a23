// The panel that shows why an action failed. It is always there, so it also carries every action to the server.
addEventListener("explorer-action", ({ detail }) => trigger("submit", { action: detail }));
element.addEventListener("click", ({ target }) => target.closest("button") && (props.value = ""));
addEventListener("keydown", ({ key }) => key === "Escape" && (props.value = ""));
addEventListener("focusin", nameEngineChips);
