// The charts, drawn by Plotly.
const DAY = 86400000;
const colourOf = number => `hsl(${(215 + 137.508 * number) % 360}, 68%, ${[48, 38, 58][Math.floor(number / 5) % 3]}%)`;
const asText = name => name.replace(/[&<>%]/g, mark => `&#${mark.charCodeAt(0)};`);  // Plotly reads tags

function bankLines(line, number) {
  const shared = {name: asText(line.name), legendgroup: `${number}`}, color = colourOf(line.colour);
  const days = line.days.map(day => new Date(day * DAY).toISOString().slice(0, 10));
  const bank = {...shared, x: days, y: line.bank, mode: "lines", line: {color, width: 1.5, shape: "hv"}, hovertemplate: "%{y:,.2f}"};
  if (!line.fall) return [bank];
  const [from, to, amount] = line.fall, end = days.indexOf(to);
  const fall = {
    ...shared, showlegend: false, x: [from, to], y: [line.bank[end] + amount, line.bank[end]], mode: "lines+markers",
    line: {color, width: 1, dash: "dot"}, marker: {color, size: [6, 11], symbol: ["circle", "triangle-down"]}, hoverinfo: "skip",
  };
  return [bank, fall];
}

function calibrationLine({name, colour, points}) {
  const [x, y, customdata] = [0, 1, 2].map(place => points.map(point => point[place]));
  const hovertemplate = "said %{x:.0%}, happened %{y:.0%} of %{customdata:,}";
  return {name: asText(name), x, y, customdata, hovertemplate, mode: "lines+markers", line: {color: colourOf(colour)}};
}

const CHARTS = {
  bank: lines => [lines.flatMap(bankLines), {hovermode: "x unified", hoverdistance: 60, xaxis: {hoverformat: "%e %b %Y"}, yaxis: {tickformat: ","}}],
  calibration: runs => [
    [...runs.map(calibrationLine), {x: [0, 1], y: [0, 1], mode: "lines", line: {color: "#888", dash: "dot"}, showlegend: false, hoverinfo: "skip"}],
    {xaxis: {title: {text: "Probability given"}, tickformat: ".0%"}, yaxis: {title: {text: "How often it happened"}, tickformat: ".0%"}},
  ],
};

function draw(chart) {
  const [lines, own] = CHARTS[chart.dataset.chart](JSON.parse(chart.querySelector("script").textContent));
  const axis = {gridcolor: "#8883", zeroline: false, automargin: true}, dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const layout = {
    ...own, xaxis: {...axis, ...own.xaxis}, yaxis: {...axis, ...own.yaxis}, height: 380, margin: {l: 10, r: 10, t: 10, b: 10},
    showlegend: true, legend: {orientation: "h", x: 0, y: 1, yanchor: "bottom"}, dragmode: false,
    paper_bgcolor: "#0000", plot_bgcolor: "#0000", hoverlabel: {bgcolor: dark ? "#222" : "#fff", namelength: 40},
    font: {family: "system-ui, sans-serif", size: 13, color: getComputedStyle(chart).color},
  };
  return Plotly.newPlot(chart, lines, layout, {responsive: true, displayModeBar: false});
}

// One at a time, so that the page answers meanwhile.
(async () => {
  for (const chart of document.querySelectorAll(".chart")) {
    await draw(chart);
    await new Promise(resolve => setTimeout(resolve));
  }
})();
