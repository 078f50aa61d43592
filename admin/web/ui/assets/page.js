// Conveniences. Every page works without them.

// A button with data-copy copies the text of the element with that id.
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  } catch {
    getSelection().selectAllChildren(source); // plain HTTP has no clipboard
  }
});

// A checkbox with data-all sets those of that name in its form.
document.addEventListener("change", ({ target }) => {
  if (!target.dataset.all) return;
  for (const box of target.form.elements) {
    if (box.name === target.dataset.all) box.checked = target.checked;
  }
});

// A form or a button with data-confirm asks first. A double click posts once.
let posted = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (event.timeStamp - posted < 1000 || (question && !confirm(question))) event.preventDefault();
  else posted = event.timeStamp;
});

// The slash key goes to the search box.
document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || !search || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  search.select();
});
