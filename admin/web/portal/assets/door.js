// A link's token is in the fragment. This takes it out of the address bar and the tab's history, and posts it.
function enter() {
  const token = location.hash.slice(1);
  if (!token.includes(".")) return; // the skip link's fragment, or none
  history.replaceState(null, "", location.pathname);
  document.documentElement.classList.add("entering");
  const post = () => {
    const form = document.getElementById("door");
    form.elements.link.value = token;
    form.submit();
  };
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", post);
  else post();
}

enter();
addEventListener("hashchange", enter);
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
