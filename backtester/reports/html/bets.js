// Each run's bets: filtered, sorted, totalled and shown a page at a time.
const PAGE = 25;
const SECONDARY = ["Strategy", "League", "Season", "Score", "Market", "Bookmaker", "CLV"];
const signed = (value, digits) => (value > 0 ? "+" : "") + value.toLocaleString("en-GB", {minimumFractionDigits: digits, maximumFractionDigits: digits});
const NUMBERS = {
  Price: value => value.toFixed(2),
  CLV: value => value === null ? "" : signed(100 * value, 1) + "%",
  Stake: value => value.toFixed(2),
  Profit: value => signed(value, 2),
};
const COMPARISONS = {
  ">": (a, b) => a > b, ">=": (a, b) => a >= b, "<": (a, b) => a < b, "<=": (a, b) => a <= b,
  "=": (a, b) => a === b, ":": (a, b) => a === b,
};

// For each column that a word may be in, which of the column's distinct values it fits.
function fitsOf(word, columns) {
  const [, name, sign, wanted] = word.match(/^([a-z]+)(>=|<=|[:=<>])(.+)$/) ?? [];
  const named = columns.find(column => column.name.toLowerCase() === name);
  const holding = text => value => value.toLowerCase().includes(text);
  const fits = (column, test) => ({codes: column.codes, fit: column.values.map(test)});
  if (!named) {
    const anywhere = column => value => holding(word)(NUMBERS[column.name]?.(value) ?? value);
    return columns.map(column => fits(column, anywhere(column)));
  }
  if (named.name in NUMBERS) {
    const number = parseFloat(wanted) / (named.name === "CLV" ? 100 : 1);
    return [fits(named, value => value !== null && COMPARISONS[sign](value, number))];
  }
  return [fits(named, sign === ":" ? holding(wanted) : value => COMPARISONS[sign](value.toLowerCase(), wanted))];
}

function listBets(section) {
  const columns = JSON.parse(section.querySelector("script").textContent);
  const valueOf = (column, bet) => column.values[column.codes[bet]];
  const classOf = column => (column.name in NUMBERS ? "" : "text ") + (SECONDARY.includes(column.name) ? "secondary" : "");
  const input = section.querySelector("input"), heads = section.querySelector("thead tr");
  let ordered = [...columns[0].codes.keys()], found = ordered, first = 0;

  function show() {
    const body = section.querySelector("tbody"), page = found.slice(first, first + PAGE);
    body.replaceChildren();
    for (const bet of page) {
      const row = body.insertRow();
      for (const column of columns) {
        const cell = row.insertCell(), value = valueOf(column, bet);
        cell.textContent = NUMBERS[column.name]?.(value) ?? value;
        cell.className = classOf(column);
        if (column.name === "Profit" && value) cell.classList.add(value > 0 ? "green" : "red");
      }
    }
    const [staked, profit] = columns.slice(-2).map(column => found.reduce((sum, bet) => sum + valueOf(column, bet), 0));
    section.querySelector("output").textContent = !page.length ? "No bets match." :
      `${first + 1} to ${first + page.length} of ${found.length.toLocaleString("en-GB")}. In all: staked ` +
      `${signed(staked, 2).slice(1)}, profit ${signed(profit, 2)}, ROI ${signed(100 * profit / staked, 1)}%.`;
  }

  function filter() {
    const words = (input.value.toLowerCase().match(/(?:"[^"]*"?|[^\s"])+/g) ?? []).map(word => word.replaceAll('"', ""));
    const tests = words.map(word => fitsOf(word, columns));
    found = ordered.filter(bet => tests.every(test => test.some(({codes, fit}) => fit[codes[bet]])));
    first = 0;
    show();
  }

  function sortBy(column, head) {
    const sign = head.getAttribute("aria-sort") === "descending" ? 1 : -1;
    for (const other of heads.children) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const missing = sign * Infinity, key = bet => valueOf(column, bet) ?? missing;
    ordered = ordered.toSorted((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
    filter();
  }

  for (const column of columns) {
    const head = heads.appendChild(document.createElement("th"));
    head.className = classOf(column);
    head.appendChild(document.createElement("button")).textContent = column.name;
    head.addEventListener("click", () => sortBy(column, head));
  }
  for (const button of section.querySelectorAll("[data-turn]")) button.addEventListener("click", () => {
    const next = first + PAGE * button.dataset.turn;
    if (next >= 0 && next < found.length) { first = next; show(); }
  });
  input.addEventListener("input", filter);
  addEventListener("pageshow", filter);  // going back may restore the filter's text
  filter();
}

// A run's bets are read only once it is opened.
for (const run of document.querySelectorAll(".run:has(.bets)")) {
  const list = () => listBets(run.querySelector(".bets"));
  if (run.open) list(); else run.addEventListener("toggle", list, {once: true});
}
