// The left-hand side of the report: the search box and its list of hits.

const PAGE = 100; // hits that are put in the list at a time
const [videoRecord] = records("video");
const viewer = videoRecord ? videoViewer(videoRecord) : photoViewer();
let hits = [];
let buttons = new Map();

// Case and accents don't matter to a search.
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// Whether one slip makes `a` into `b`: a letter changed, added or lost.
function oneSlipApart(a, b) {
  if (a.length < b.length) return oneSlipApart(b, a);
  if (a.length - b.length > 1) return false;
  let same = 0;
  while (same < b.length && a[same] === b[same]) same++;
  return a.slice(same + 1) === b.slice(same + (a.length === b.length));
}

// With several terms, a hit has one of them and is in the same picture as all the others.
function find(terms, matches) {
  const found = viewer.words.filter((word) => terms.some((term) => matches(word.key, term)));
  if (terms.length === 1) return found;
  return found.filter((word) => {
    const others = viewer.neighbours(word);
    return terms.every((term) => others.some((other) => matches(other.key, term)));
  });
}

function search() {
  const terms = fold(byId("search").value).split(/\s+/).filter(Boolean);
  let message = "";
  hits = viewer.words;
  if (terms.length) {
    const whole = (word) => terms.includes(word.key);
    hits = find(terms, (key, term) => key.includes(term)).sort((a, b) => whole(b) - whole(a));
    message = `${counted(hits.length, "word")} found`;
  }
  if (terms.length && !hits.length) {
    hits = find(terms, (key, term) => key.includes(term) || (term.length > 3 && oneSlipApart(key, term)));
    message = hits.length ? `Not found. ${counted(hits.length, "similar word")}:` : "Not found";
  }
  state.found = new Set(terms.length ? hits : []);
  byId("count").textContent = message || (hits.length ? "All words" : "No text was found");
  byId("hits").replaceChildren();
  byId("scroller").scrollTop = 0;
  buttons = new Map();
  listMore();
  viewer.redraw();
}

function child(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function listMore() {
  for (const word of hits.slice(buttons.size, buttons.size + PAGE)) {
    const item = child(byId("hits"), "li", {});
    const button = child(item, "button", { className: "hit", onclick: () => choose(word) });
    child(button, "img", word.crop ? { src: word.crop, alt: "" } : { alt: "" });
    child(button, "span", { className: "word", textContent: word.text, title: word.text });
    child(button, "span", { className: "score", textContent: word.score.toFixed(2), title: "Score" });
    child(button, "span", { className: "where", textContent: word.where, title: word.where });
    if (word === state.chosen) button.ariaCurrent = "true";
    buttons.set(word, button);
  }
  byId("more").hidden = buttons.size === hits.length;
}

function choose(word) {
  buttons.get(state.chosen)?.removeAttribute("aria-current");
  state.chosen = word;
  buttons.get(word)?.setAttribute("aria-current", "true");
  buttons.get(word)?.scrollIntoView({ block: "nearest" });
  viewer.show(word);
}

byId("finder").onkeydown = (event) => {
  const entered = event.key === "Enter" && event.target === byId("search");
  const step = entered ? 1 : { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const word = step && hits[hits.indexOf(state.chosen) + step];
  if (!word) return;
  event.preventDefault();
  if (!buttons.has(word)) listMore();
  choose(word);
};
byId("search").oninput = search;
byId("more").onclick = listMore;
new IntersectionObserver(([more]) => more.isIntersecting && listMore()).observe(byId("more"));

for (const word of viewer.words) word.key = fold(word.text);
byId("title").textContent = viewer.title;
byId("summary").textContent = viewer.summary;
document.title = `${viewer.title} – Spotting report`;
search();
if (!videoRecord && hits.length) choose(hits[0]);
