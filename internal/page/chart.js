// Only the rows in view exist as elements, so the size of the cluster does not slow the page.
const rowHeight = 20;
// Each kind has a look, which is a class in style.css, a rank that draws it above the kinds that contain it,
// and words for the legend if its name says too little. Any other kind is a fault.
const kinds = {
  hop: { look: "hop", rank: 0 },
  sampled: { look: "up", rank: 0, words: "answering" },
  paused: { look: "still", rank: 0 },
  updating: { look: "working", rank: 1 },
  progressing: { look: "working", rank: 1 },
  cordoned: { look: "cordoned", rank: 2 },
  unobserved: { look: "still", rank: 3, words: "hopcheck not running" },
  unsampled: { look: "still", rank: 3, words: "not sampled" },
  unready: { look: "unready", rank: 3, words: "not ready" },
  troubled: { look: "troubled", rank: 4, words: "pod cannot run" },
  warnings: { look: "troubled", rank: 4, words: "repeated warning" },
  missed: { look: "missed", rank: 4, words: "the cluster went on unseen" },
  unreadable: { look: "unreadable", rank: 5, words: "API outage seen by the watches" },
  action: { look: "action", rank: 6, words: "action by hopcheck" },
};
const look = kind => kinds[kind]?.look ?? "fault";
const rank = kind => kinds[kind]?.rank ?? 5;
const words = kind => kinds[kind]?.words ?? kind;
const byId = id => document.getElementById(id);
const groups = [...new Set(chart.rows.map(row => row.group))];
const allBars = chart.rows.flatMap(row => row.bars);
const watchOutages = allBars.filter(bar => bar.k === "unreadable");

// The view is kept in the address, so that a link shows the same.
const given = new URLSearchParams(location.hash.slice(1));
const firstHop = Math.min(chart.end, ...chart.rows.filter(row => row.group === "hops").flatMap(row => row.bars.map(bar => bar.f)));
const usual = { from: firstHop < chart.end ? Math.max(0, firstHop - (chart.end - firstHop) / 50) : 0, to: Math.max(chart.end, 1) };
const view = {
  q: given.get("q") ?? "", problems: given.has("problems"), hide: new Set((given.get("hide") ?? "").split(",")),
  from: Number(given.get("from") ?? usual.from), to: Number(given.get("to") ?? usual.to),
};
let shown = [];

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
}

function clock(ms, precise) {
  return new Date(chart.start + ms).toISOString().slice(11, precise ? 21 : 19);
}

function lasting(ms) {
  return ms < 90000 ? `${(ms / 1000).toFixed(1)} s` : `${(ms / 60000).toFixed(1)} min`;
}

const inView = bar => bar.t >= view.from && bar.f <= view.to;
const percent = ms => 100 * (ms - view.from) / (view.to - view.from);

function wanted(row) {
  if (view.hide.has(row.group)) return false;
  if (row.group === "hops") return true;
  const bars = row.bars.filter(inView);
  row.first = bars[0]?.f; // rows go by their first change in view, which shows what followed what
  row.text ??= [row.name, ...row.bars.map(bar => `${bar.k} ${words(bar.k)} ${bar.m ?? ""}`)].join(" ").toLowerCase();
  return bars.length > 0 && row.text.includes(view.q.toLowerCase()) && (!view.problems || row.blamed || bars.some(bar => rank(bar.k) >= 4));
}

function place(drawn, bar) {
  const left = Math.max(percent(bar.f), 0);
  Object.assign(drawn.style, { left: `${left}%`, width: `${Math.min(percent(bar.t), 100) - left}%` });
  return drawn;
}

function drawBar(row, bar) {
  const drawn = place(element("div", `bar ${look(bar.k)}`, bar.k === "hop" ? bar.m : ""), bar);
  drawn.style.zIndex = rank(bar.k);
  drawn.title = `${row.name}: ${words(bar.k)} from ${clock(bar.f, true)} for ${lasting(bar.t - bar.f)}${bar.m ? ` — ${bar.m}` : ""}`;
  drawn.onpointerenter = () => { byId("detail").textContent = drawn.title; };
  return drawn;
}

function drawRows() {
  const first = Math.max(Math.floor(byId("scroller").scrollTop / rowHeight) - 10, 0);
  byId("rows").replaceChildren(...shown.slice(first, first + 60).map((row, i) => {
    const drawn = element("div", `row${row.bars ? "" : " heading"}${row.blamed ? " blamed" : ""}`);
    const name = element("div", "name", row.name), lane = element("div", "lane");
    name.title = row.name;
    for (const bar of (row.bars ?? []).filter(inView)) lane.append(drawBar(row, bar));
    drawn.style.top = `${(first + i) * rowHeight}px`;
    drawn.append(name, lane);
    return drawn;
  }));
}

function drawAxis() {
  const step = 1000 * ([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200].find(s => (view.to - view.from) / s < 9000) ?? 86400);
  const ticks = [];
  for (let at = Math.ceil((chart.start + view.from) / step) * step - chart.start; percent(at) < 94 && ticks.length < 20; at += step) {
    ticks.push(element("span", "", clock(at)));
    ticks.at(-1).style.left = `${percent(at)}%`;
  }
  byId("axis").style.marginRight = `${byId("scroller").offsetWidth - byId("scroller").clientWidth}px`;
  byId("axis").replaceChildren(...ticks);
}

// While the watches were broken, every row shows only what was last seen. So those times are shaded from top to bottom.
function drawShades() {
  byId("shades").style.right = byId("axis").style.marginRight;
  byId("shades").replaceChildren(...watchOutages.filter(inView).map(bar => place(element("div", "shade"), bar)));
}

// The legend has an entry for each look in the chart, with the kinds that have it.
function drawLegend() {
  const meanings = new Map();
  for (const kind of [...new Set(allBars.map(bar => bar.k))].sort((a, b) => rank(a) - rank(b))) {
    meanings.set(look(kind), [...meanings.get(look(kind)) ?? [], words(kind)]);
  }
  for (const [name, meaning] of meanings) {
    byId("legend").appendChild(element("li", "")).append(element("i", `swatch ${name}`), meaning.join(", "));
  }
}

const byName = (a, b) => a.name.localeCompare(b.name);
const byBlameAndTime = (a, b) => !!b.blamed - !!a.blamed || a.first - b.first;

function draw() {
  const rows = chart.rows.filter(wanted);
  shown = groups.flatMap(group => {
    const members = rows.filter(row => row.group === group).sort(group === "outages" ? byName : byBlameAndTime);
    return members.length > 0 && group !== "hops" ? [{ name: `${group} (${members.length})` }, ...members] : members;
  });
  byId("rows").style.height = `${shown.length * rowHeight}px`;
  drawRows();
  drawAxis();
  drawShades();
}

function change(update) {
  Object.assign(view, update);
  byId("scroller").scrollTop = 0;
  draw();
  const state = new URLSearchParams({ q: view.q, hide: [...view.hide], from: Math.round(view.from), to: Math.round(view.to) });
  if (view.problems) state.set("problems", "");
  try {
    history.replaceState(null, "", `#${state}`);
  } catch {
    // Prow shows the page in a frame that has no address of its own.
  }
}

function zoom(factor) {
  const middle = (view.from + view.to) / 2, half = Math.max((view.to - view.from) * factor, 200) / 2;
  change({ from: Math.max(middle - half, 0), to: Math.min(middle + half, usual.to) });
}

byId("rows").onpointerdown = down => {
  const axis = byId("axis").getBoundingClientRect(), selection = byId("selection");
  const within = x => Math.min(Math.max(x, axis.left), axis.right);
  const time = x => view.from + (view.to - view.from) * (x - axis.left) / axis.width;
  const ends = event => [within(down.clientX), within(event.clientX)].sort((a, b) => a - b);
  onpointermove = event => {
    const [left, right] = ends(event);
    selection.hidden = false;
    Object.assign(selection.style, { left: `${left - selection.parentNode.getBoundingClientRect().left}px`, width: `${right - left}px` });
  };
  onpointerup = event => {
    const [left, right] = ends(event);
    onpointermove = onpointerup = null;
    selection.hidden = true;
    if (right - left > 5) change({ from: time(left), to: time(right) });
  };
};
for (const group of groups.filter(name => name !== "hops")) {
  const box = Object.assign(element("input", ""), { type: "checkbox", checked: !view.hide.has(group), name: group });
  box.onchange = () => { view.hide[box.checked ? "delete" : "add"](group); change(); };
  byId("groups").appendChild(element("label", "")).append(box, ` ${group}`);
}
Object.assign(byId("filter"), { value: view.q, oninput: event => change({ q: event.target.value }) });
Object.assign(byId("problems"), { checked: view.problems, onchange: event => change({ problems: event.target.checked }) });
byId("in").onclick = () => zoom(1 / 2);
byId("out").onclick = () => zoom(2);
byId("reset").onclick = () => change(usual);
byId("scroller").onscroll = drawRows;
drawLegend();
draw();
