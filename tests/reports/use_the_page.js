// The body of a function that uses a report as a reader would, and returns what it found.
const said = () => document.querySelector("output").textContent, found = {};
const filter = text => {
  const input = document.querySelector(".bets input");
  input.value = text; input.dispatchEvent(new Event("input"));
  return said();
};
const column = name => [...document.querySelectorAll(".bets th")].findIndex(th => th.textContent === name);
const cell = name => document.querySelector(".bets tbody tr").cells[column(name)].textContent;
found.all = said();
document.querySelector("[data-turn='1']").click(); found.next = said();
found.words = filter("dunford 2024/25"); found.columns = filter('price>=2 profit<0 home:dunford');
found.none = filter("no such team"); filter("");
document.querySelectorAll(".bets th")[column("Price")].click(); found.dearest = cell("Price");
document.querySelector(".bets input").value = "dunford 2024/25";
dispatchEvent(new Event("pageshow")); found.back = said();

const charts = [...document.querySelectorAll(".chart")];
found.colours = charts.map(chart => Object.fromEntries(
  [...chart.nextElementSibling.querySelectorAll("label")].map(label => [label.children[2].textContent, label.children[1].style.borderTopColor])));
found.falls = charts[0].querySelectorAll(".points path").length;
const plot = charts[0].querySelector(".nsewdrag"), box = plot.getBoundingClientRect();
plot.dispatchEvent(new MouseEvent("mousemove", {bubbles: true, clientX: box.left + 0.65 * box.width, clientY: box.top + 50}));
await new Promise(resolve => setTimeout(resolve, 200));
const legend = charts[0].nextElementSibling;
found.pointer = legend.textContent;
legend.querySelector("input").click();
found.hidden = charts[0].data.filter(line => line.visible === false).length;
plot.dispatchEvent(new MouseEvent("mouseout", {bubbles: true}));  // or the legend goes on reading the day under it
found.redrawn = [];
for (const curves of [[], [{name: "<b>", colour: 0, dash: 0, days: [0, 2], amounts: [0, 5]}]]) {
  const drawing = draw(charts[0], curves), readout = legend.textContent;
  await drawing;
  found.redrawn.push([charts[0].data.length, readout]);
}

const cells = [...document.querySelectorAll("td, .legend b")];
found.right = Math.max(document.documentElement.scrollWidth, ...cells.map(cell => cell.getBoundingClientRect().right));
found.smallest = Math.min(...[...document.querySelectorAll(".chart text, td")].map(e => parseFloat(getComputedStyle(e).fontSize)));
found.answer = document.querySelector(".answer").getBoundingClientRect().bottom;
return found;
