/* The search page. SECTIONS, a list of [address, page, heading, text], is written above this. */
const Search = { setIndex() {} }; // the page still loads Sphinx's own index

function pattern(words) {
  const literal = words.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  // A short word or a number must be whole, and a longer word may go on: "claim" finds "claims".
  const end = words.length < 4 || /\d$/.test(words) ? "(?![\\p{L}\\d])" : "";
  return new RegExp(`(?<![\\p{L}\\d])${literal}${end}`, "giu");
}

function hits(query) {
  const phrase = pattern(query);
  const words = query.split(" ").map(pattern);
  const count = (text, what) => text.match(what)?.length ?? 0;
  return SECTIONS.flatMap(([address, page, heading, text], order) => {
    if (!words.every((word) => count(`${address} ${page} ${heading} ${text}`, word))) return [];
    const inTitle = words.filter((word) => count(`${address} ${page} ${heading}`, word)).length;
    const score = 20 * count(heading, phrase) + 5 * Math.min(count(text, phrase), 3) + 3 * inTitle;
    const at = [phrase, ...words].map((what) => text.search(what)).find((place) => place >= 0) ?? 0;
    const weight = address.startsWith("api.") ? 0.2 : 1;
    return [{ address, page, heading, text, at, rank: weight * score - order / 1e4 }];
  }).sort((a, b) => b.rank - a.rank);
}

addEventListener("DOMContentLoaded", () => {
  const query = new URLSearchParams(location.search).get("q")?.replace(/["\s]+/g, " ").trim();
  if (!query) return;
  for (const box of document.querySelectorAll("input[name=q]")) box.value = query;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const found = hits(query);
  const list = make("ul");
  for (const { address, page, heading, text, at } of found.slice(0, 50)) {
    const start = at > 80 ? text.indexOf(" ", at - 80) + 1 : 0;
    const title = page == heading ? page : `${page} › ${heading}`;
    const snippet = `${start ? "…" : ""}${text.slice(start, start + 240)}…`;
    list.appendChild(make("li")).append(make("a", { href: address, textContent: title }), make("p", { textContent: snippet }));
  }
  const tally = found.length == 1 ? "One section matches." : `${found.length || "No"} sections match.`;
  document.getElementById("search-results").replaceChildren(make("p", { textContent: tally }), list);
});
