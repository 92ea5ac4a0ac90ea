// Each run's bets: filtered, sorted, totalled and shown a page at a time.
const PAGE = 25;
const signed = (value, digits) => (value > 0 ? "+" : "") + value.toLocaleString("en-GB", {minimumFractionDigits: digits, maximumFractionDigits: digits});
const NUMBERS = {
  "#": value => `${value}`,
  Price: value => value.toFixed(2),
  CLV: value => signed(100 * value, 1) + "%",
  Stake: value => value.toFixed(2),
  Profit: value => signed(value, 2),
};

// Text that a spreadsheet would run as a formula gets an apostrophe, as in every CSV of ours.
const csvCell = value => typeof value === "string" ? `"${value.replace(/^(?=\s*[-=+@])/, "'").replaceAll('"', '""')}"` : value ?? "";

function listBets(section) {
  const columns = JSON.parse(section.querySelector("script").textContent);
  const valueOf = (column, bet) => column.values[column.codes[bet]];
  const classOf = column => column.name in NUMBERS ? "" : "text";
  const input = section.querySelector("input"), heads = section.querySelector("thead tr");
  let ordered = [...columns[0].codes.keys()], found = ordered, first = 0, fields, problem;

  function show(rows = PAGE, from = first) {
    const body = section.querySelector("tbody"), page = found.slice(from, from + rows);
    body.replaceChildren();
    for (const bet of page) {
      const row = body.appendChild(document.createElement("tr"));
      for (const column of columns) {
        const cell = row.insertCell(), value = valueOf(column, bet);
        cell.textContent = value === null ? "" : NUMBERS[column.name]?.(value) ?? value;
        cell.dataset.name = column.name;
        cell.className = classOf(column);
        if (column.name === "Profit" && value) cell.classList.add(value > 0 ? "green" : "red");
      }
    }
    // An open or void bet has no profit, and its stake is in no total.
    const [stakes, profits] = ["Stake", "Profit"].map(name => columns.find(column => column.name === name));
    const settled = found.filter(bet => valueOf(profits, bet) !== null), count = number => number.toLocaleString("en-GB");
    const [staked, profit] = [stakes, profits].map(column => settled.reduce((sum, bet) => sum + valueOf(column, bet), 0));
    section.querySelector("output").textContent = problem ?? (!page.length ? "No bets match." :
      `${count(from + 1)} to ${count(from + page.length)} of ${count(found.length)}. ` +
      `${settled.length < found.length ? `Of the ${count(settled.length)} settled` : "In all"}: staked ${signed(staked, 2).replace("+", "")}, ` +
      `profit ${signed(profit, 2)}${staked ? `, ROI ${signed(100 * profit / staked, 1)}%` : ""}.`);
  }

  function filter() {
    try {
      const tests = input.value.trim() ? testsOf(input.value, fields ??= fieldsOf(columns, NUMBERS)) : [];
      [found, problem] = [ordered.filter(bet => tests.every(test => test(bet))), null];
    } catch (error) {
      [found, problem] = [[], error.message];
    }
    first = 0;
    show();
  }

  function download() {
    const rows = [columns.map(column => column.name), ...found.map(bet => columns.map(column => valueOf(column, bet)))];
    const text = "\ufeff" + rows.map(row => row.map(csvCell).join(",") + "\r\n").join("");  // the mark tells Excel of UTF-8
    const href = URL.createObjectURL(new Blob([text], {type: "text/csv"}));
    Object.assign(document.createElement("a"), {href, download: "bets.csv"}).click();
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
  section.querySelector(".download").addEventListener("click", download);
  section.addEventListener("print", () => show(found.length, 0));
  addEventListener("afterprint", () => show());
  input.addEventListener("input", filter);
  addEventListener("pageshow", filter);  // going back may restore the filter's text
  filter();
}

// A run's bets are read only once it is opened.
const listed = new Set();
function listOnce(run) {
  for (const section of run.querySelectorAll(".bets")) if (!listed.has(section)) { listed.add(section); listBets(section); }
}
for (const run of document.querySelectorAll(".run")) {
  if (run.open) listOnce(run); else run.addEventListener("toggle", () => listOnce(run));
}

// A printout has every table, and the filtered bets of the open runs: all runs' can fill thousands of sheets.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const run of document.querySelectorAll(".run")) {
    if (run.open) listOnce(run);
    for (const section of run.querySelectorAll(".bets")) {
      section.classList.toggle("unprinted", !run.open);
      if (run.open) section.dispatchEvent(new Event("print"));
    }
  }
  for (const part of closed) part.open = true;
  addEventListener("afterprint", () => closed.forEach(part => part.open = false), {once: true});
});
