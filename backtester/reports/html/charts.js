// The charts, drawn by Plotly. Their legends are the page's own, so that they wrap on a phone.
const DAY = 86400000, PAPER_WIDTH = 680;
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"], BORDERS = ["solid", "dashed", "dotted", "double"];
const colourOf = number => `hsl(${(215 + 137.508 * number) % 360}, 68%, ${[50, 42, 60][Math.floor(number / 5) % 3]}%)`;
const styleOf = ({colour, dash}) => ({color: colourOf(colour), dash: DASHES[dash % DASHES.length], width: 1.5});
const isoDay = day => new Date(day * DAY).toJSON().slice(0, 10);
const money = amount => amount.toLocaleString("en-GB", {minimumFractionDigits: 2, maximumFractionDigits: 2});

// Each curve has a point for every day, so that the pointer never reads another day's amount.
function moneyLines(curves) {
  const first = Math.min(...curves.map(curve => curve.days[0])), last = Math.max(...curves.map(curve => curve.days.at(-1)));
  return curves.flatMap((curve, meta) => {
    const y = [], line = styleOf(curve);
    for (let day = first, place = 0; day <= last; day++) {
      if (curve.days[place + 1] === day) place++;
      y.push(curve.amounts[place]);
    }
    const amounts = {meta, x0: isoDay(first), dx: DAY, y, mode: "lines", line, hoverinfo: "none"};
    if (!curve.fall) return [amounts];
    const [from, to, size] = curve.fall, low = y[Date.parse(to) / DAY - first];
    // A fall from the starting bank begins before the first day's bets.
    const isPeak = Math.abs(y[Date.parse(from) / DAY - first] - low - size) < 0.02;
    return [amounts, {
      meta, x: [isPeak ? from : isoDay(Date.parse(from) / DAY - 1), to], y: [low + size, low], mode: "markers", hoverinfo: "skip",
      marker: {color: line.color, size: [6, 11], symbol: ["circle", "triangle-down"]},
    }];
  });
}

function calibrationLine(curve, meta) {
  const [x, y, customdata] = [0, 1, 2].map(place => curve.points.map(point => point[place]));
  const hovertemplate = "said %{x:.0%}<br>happened %{y:.0%}<br>of %{customdata:,}<extra></extra>";
  return {meta, x, y, customdata, hovertemplate, mode: "lines+markers", line: styleOf(curve)};
}

const CHARTS = {
  money: curves => [moneyLines(curves), {
    hovermode: "x", hoverdistance: -1, yaxis: {tickformat: ",", zeroline: true, zerolinecolor: "#888"},
    xaxis: {type: "date", showspikes: true, spikemode: "across", spikethickness: -2, spikedash: "solid", spikecolor: "#888"},
  }],
  calibration: curves => [
    [...curves.map(calibrationLine), {x: [0, 1], y: [0, 1], mode: "lines", line: {color: "#888", width: 1}, hoverinfo: "skip"}],
    {xaxis: {title: {text: "Probability given"}, tickformat: ".0%"}, yaxis: {title: {text: "How often it happened"}, tickformat: ".0%"}},
  ],
};

const CONFIG = {
  responsive: true, displayModeBar: true, displaylogo: false, showTips: false,
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "autoScale2d"]],
};
const linesOf = new WeakMap();  // the lines of each chart that has been drawn
const newElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

function fillLegend(chart, curves) {
  chart.nextElementSibling.replaceChildren(newElement("time"), ...curves.map((curve, meta) => {
    const label = newElement("label"), box = newElement("input", {type: "checkbox", checked: true}), stroke = newElement("i");
    stroke.style.borderTop = `3px ${BORDERS[curve.dash % BORDERS.length]} ${colourOf(curve.colour)}`;
    box.onchange = () => Plotly.restyle(chart, {visible: box.checked}, linesOf.get(chart).flatMap((line, place) => line.meta === meta ? [place] : []));
    label.append(box, stroke, newElement("span", {textContent: curve.name}), newElement("b"));
    return label;
  }));
}

// Puts a day's amounts in the legend, by default the last day's.
function readOut(chart, place) {
  const daily = linesOf.get(chart).filter(line => line.dx), legend = chart.nextElementSibling;
  if (!daily.length) return;
  place ??= daily[0].y.length - 1;
  legend.querySelector("time").textContent = isoDay(Date.parse(daily[0].x0) / DAY + place);
  legend.querySelectorAll("b").forEach((amount, meta) => amount.textContent = money(daily[meta].y[place]));
}

function listen(chart) {
  for (const event of ["plotly_hover", "plotly_click"]) chart.on(event, ({points}) => readOut(chart, points[0].pointNumber));
  addEventListener("beforeprint", () => Plotly.relayout(chart, {width: PAPER_WIDTH}));
  addEventListener("afterprint", () => Plotly.relayout(chart, {width: null, autosize: true}));
}

// May be called again on the same chart, with other curves or none.
async function draw(chart, curves = JSON.parse(chart.querySelector("script").textContent)) {
  const [lines, own] = CHARTS[chart.dataset.chart](curves), isNew = !linesOf.has(chart);
  const axis = {gridcolor: "#8883", zeroline: false, automargin: true, visible: curves.length > 0};
  const layout = {
    ...own, xaxis: {...axis, ...own.xaxis}, yaxis: {...axis, ...own.yaxis}, height: 380, margin: {l: 10, r: 10, t: 30, b: 10},
    showlegend: false, dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",  // a finger must still scroll
    paper_bgcolor: "#0000", plot_bgcolor: "#0000", font: {family: "system-ui, sans-serif", size: 13},
    modebar: {bgcolor: "#0000", color: "#888", activecolor: "#48d"},
  };
  linesOf.set(chart, lines);
  fillLegend(chart, curves);
  readOut(chart);
  await Plotly.react(chart, lines, layout, CONFIG);
  if (isNew) listen(chart);
  chart.classList.add("drawn");
}

// One at a time, so that the page answers meanwhile.
(async () => {
  for (const chart of document.querySelectorAll(".chart")) {
    if (!linesOf.has(chart)) await draw(chart);
    await new Promise(resolve => setTimeout(resolve));
  }
})();
