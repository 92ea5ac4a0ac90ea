// The body of a function that uses a report as a reader would, and returns what it found.
const said = () => document.querySelector("output").textContent, found = {};
const filter = text => {
  const input = document.querySelector("input");
  input.value = text; input.dispatchEvent(new Event("input"));
  return said();
};
const column = name => [...document.querySelectorAll(".bets th")].findIndex(th => th.textContent === name);
const cell = name => document.querySelector(".bets tbody tr").cells[column(name)].textContent;
found.all = said();
document.querySelector("[data-turn='1']").click(); found.next = said();
found.words = filter("dunford 2024/25"); found.columns = filter('price>=2 profit<0 match:"dunford v"');
found.none = filter("no such team"); filter("");
document.querySelectorAll(".bets th")[column("Price")].click(); found.dearest = cell("Price");
document.querySelector("input").value = "dunford 2024/25";
dispatchEvent(new Event("pageshow")); found.back = said();

const charts = [...document.querySelectorAll(".chart")];
found.colours = charts.map(chart => Object.fromEntries(chart.data.filter(l => l.name).map(l => [l.name, l.line.color])));
found.falls = charts[0].querySelectorAll(".points path").length;
const plot = charts[0].querySelector(".nsewdrag"), box = plot.getBoundingClientRect();
plot.dispatchEvent(new MouseEvent("mousemove", {bubbles: true, clientX: box.left + 0.65 * box.width, clientY: box.top + 50}));
await new Promise(resolve => setTimeout(resolve, 200));
found.pointer = charts[0].querySelector(".hoverlayer").textContent;
const toggle = charts[0].querySelector(".infolayer .legendtoggle");
for (const kind of ["mousedown", "mouseup"]) toggle.dispatchEvent(new MouseEvent(kind, {bubbles: true}));
await new Promise(resolve => setTimeout(resolve, 700));
found.hidden = charts[0].data.filter(line => line.visible === "legendonly").length;

const profits = [...document.querySelectorAll("th")].filter(th => th.textContent === "Profit");
found.right = Math.max(document.documentElement.scrollWidth, ...profits.map(th => th.getBoundingClientRect().right));
found.smallest = Math.min(...[...document.querySelectorAll(".chart text, td")].map(e => parseFloat(getComputedStyle(e).fontSize)));
found.answer = document.querySelector(".answer").getBoundingClientRect().bottom;
return found;
