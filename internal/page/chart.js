// Only the rows in view exist as elements, so the size of the cluster does not slow the page.
const rowHeight = 20;
// Each kind has a colour, and a rank that draws it above the kinds that contain it.
const kinds = {
  sampled: ["good", 0], hop: ["dim", 0], paused: ["calm", 0], updating: ["work", 1], progressing: ["work", 1], cordoned: ["odd", 2], action: ["odd", 6],
  unobserved: ["calm", 3], unreadable: ["calm", 3], missed: ["warn", 4], unsampled: ["calm", 3], unready: ["warn", 3], troubled: ["sore", 4], warnings: ["sore", 4],
};
const colour = kind => `var(--${(kinds[kind] ?? ["bad"])[0]})`;
const rank = kind => kinds[kind]?.[1] ?? 5;
const byId = id => document.getElementById(id);
const groups = [...new Set(chart.rows.map(row => row.group))];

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
  row.text ??= [row.name, ...row.bars.map(bar => `${bar.k} ${bar.m ?? ""}`)].join(" ").toLowerCase();
  return bars.length > 0 && row.text.includes(view.q.toLowerCase()) && (!view.problems || row.blamed || bars.some(bar => rank(bar.k) >= 4));
}

function drawBar(row, bar) {
  const drawn = element("div", "bar", bar.k === "hop" ? bar.m : "");
  const left = Math.max(percent(bar.f), 0);
  Object.assign(drawn.style, { left: `${left}%`, width: `${Math.min(percent(bar.t), 100) - left}%`, background: colour(bar.k), zIndex: rank(bar.k) });
  if (["cordoned", "sampled"].includes(bar.k)) Object.assign(drawn.style, { top: "8px", height: "4px" });
  drawn.title = `${row.name}: ${bar.k} from ${clock(bar.f, true)} for ${lasting(bar.t - bar.f)}${bar.m ? ` — ${bar.m}` : ""}`;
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

function draw() {
  const rows = chart.rows.filter(wanted);
  shown = groups.flatMap(group => {
    const members = rows.filter(row => row.group === group).sort((a, b) => !!b.blamed - !!a.blamed || a.first - b.first);
    return members.length > 0 && group !== "hops" ? [{ name: `${group} (${members.length})` }, ...members] : members;
  });
  byId("rows").style.height = `${shown.length * rowHeight}px`;
  drawRows();
  drawAxis();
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
for (const kind of [...new Set(chart.rows.flatMap(row => row.bars.map(bar => bar.k)))].sort((a, b) => rank(a) - rank(b))) {
  const swatch = element("i", "");
  swatch.style.background = colour(kind);
  byId("legend").appendChild(element("span", "")).append(swatch, kind);
}
Object.assign(byId("filter"), { value: view.q, oninput: event => change({ q: event.target.value }) });
Object.assign(byId("problems"), { checked: view.problems, onchange: event => change({ problems: event.target.checked }) });
byId("in").onclick = () => zoom(1 / 2);
byId("out").onclick = () => zoom(2);
byId("reset").onclick = () => change(usual);
byId("scroller").onscroll = drawRows;
draw();
