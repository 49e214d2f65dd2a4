// On a table's head: sort its rows by the header that was clicked.
const th = event.target.closest('th'), body = this.nextElementSibling;
if (!th) return;
const sign = th.ariaSort == 'descending' ? 1 : -1;
const key = row => row.cells[th.cellIndex].dataset.key ?? row.cells[th.cellIndex].textContent;
for (const other of th.parentNode.cells) other.ariaSort = null;
th.ariaSort = sign > 0 ? 'ascending' : 'descending';
const order = (a, b) => key(a) - key(b) || key(a).localeCompare(key(b), undefined, {numeric: true});
body.append(...[...body.rows].sort((a, b) => sign * order(a, b)));
