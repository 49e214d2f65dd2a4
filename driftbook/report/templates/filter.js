// On a search box: hide the rows of the next table that lack its text.
const wanted = this.value.trim().toLowerCase();
for (const row of this.nextElementSibling.querySelectorAll('tbody tr'))
  row.hidden = !row.textContent.toLowerCase().includes(wanted);
