/* Small mends to the theme's menus, and the scorecard's filter. */
addEventListener("load", () => {
  const menu = document.querySelector(".bd-sidebar-primary");
  const current = menu?.querySelector("a.current");
  if (current) menu.scrollTop += current.getBoundingClientRect().top - innerHeight / 2;
});

/* On a phone the menus are dialogs, which would stay over the section that was chosen. */
addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close());

function filterClaims(form) {
  const { paper, kind, status, words } = Object.fromEntries(new FormData(form));
  const wanted = words.toLowerCase().split(" ");
  let shown = 0;
  const rows = form.parentNode.querySelectorAll("tbody tr");
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = !(
      [paper, kind, status].every((tag) => !tag || row.classList.contains(tag)) &&
      wanted.every((word) => text.includes(word))
    );
    shown += !row.hidden;
  }
  form.parentNode.querySelector("output").value = `Showing ${shown} of ${rows.length} claims.`;
}

addEventListener("DOMContentLoaded", () => {
  for (const form of document.querySelectorAll(".claims form")) {
    form.oninput = () => filterClaims(form);
    form.onsubmit = () => false;
    filterClaims(form);
  }
});
