// The explorer's page. The server works everything out: this only sends changes, and shows the answers.
const $ = selector => document.querySelector(selector);
const MOST_FOUND = 40, UNSENT = "rule as typed", STATE = `state ${location.search}`;

async function ask(action, request = {}) {
  let answer;
  try {
    const reply = await fetch(action + location.search, {method: "POST", body: JSON.stringify(request)});
    answer = reply.ok ? await reply.json() : {error: await reply.text()};
  } catch {
    answer = {error: "The explorer has stopped. Start it again with: backtest explore"};
  }
  if (answer.error || answer.warning) $("#error").textContent = answer.error || answer.warning;
  return answer;
}

function offer() {
  const start = async (action, request) => (await ask(action, request)).error || location.reload();
  $("#demo")?.addEventListener("click", () => start("demo"));
  $("#seal")?.addEventListener("click", () => start("seal", {seasons: $("#seasons").value}));
  $("#decline")?.addEventListener("click", () => start("seal"));
}

function explore() {
  const {list, ...state} = JSON.parse($("#given").textContent), jobs = new Map();
  let isWorking = false, isPressed = false, areBarsDue = false, hasSide = false, actions = 0, toValidate;
  Object.assign(state, JSON.parse(sessionStorage.getItem(STATE)));  // each tab has its own

  // Jobs run in turn. One that is still waiting gives way to a later one of the same name,
  // unless an action such as Keep stands between the two. An action never gives way.
  const act = job => { actions++; queue("action", job); };
  async function queue(name, job) {
    jobs.delete(name = `${actions} ${name}`);
    jobs.set(name, job);
    if (isWorking) return;
    document.body.classList.toggle("busy", isWorking = true);
    for (const [name, job] of jobs) {
      jobs.delete(name);
      await job().catch(error => $("#error").textContent = error);
    }
    document.body.classList.toggle("busy", isWorking = false);
  }

  const unsent = () => sessionStorage.getItem(UNSENT);

  function showRule() {
    const box = $("#rule");
    box.value = unsent() ?? state.rule;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight + 1}px`;
  }

  const change = (name, edit, typed = unsent()) => queue(name, async () => {
    const answer = await ask("figures", {...state, ...edit}), scrolled = $("#grid .wide")?.scrollLeft;
    $("#result").classList.toggle("stale", !!answer.error);
    if (!answer.rule) return;
    if (state.rule !== answer.rule) $("#fixtures").replaceChildren();
    ({rule: state.rule, hasSide} = answer);
    sessionStorage.setItem(STATE, JSON.stringify(state));
    if (edit && typed === unsent()) sessionStorage.removeItem(UNSENT);  // what was typed since stays
    if (unsent() !== null) $("#result").classList.add("stale");
    showRule();
    $("#bet").value = answer.bet;
    $("#bet").value ||= "";
    if (answer.error) return;
    $("#error").textContent = answer.warning;
    $("#figures").innerHTML = answer.figures;
    $("#grid").innerHTML = answer.grid;
    if (scrolled) $("#grid .wide")?.scrollTo(scrolled, 0);
    await draw($("#curve .chart"), answer.curves);
  });

  // A control that is replaced under the pointer would lose its click or its drag.
  const showConditions = added => isPressed ? areBarsDue = true : queue("conditions", async () => {
    const {html} = await ask("conditions", state), panel = $("#conditions");
    if (!html || isPressed || jobs.size) return html && showConditions(added);
    const controls = () => [...panel.querySelectorAll("input, select")], lists = () => [...panel.querySelectorAll(".choices")];
    const nameOf = control => control.closest(".card").dataset.feature + (control.ariaLabel ?? control.value ?? "");
    const focused = controls().includes(document.activeElement) && nameOf(document.activeElement);
    const scrolled = new Map(lists().map(each => [nameOf(each), each.scrollTop]));
    const tests = () => [...panel.querySelectorAll("select")].filter(each => !each.parentNode.querySelector("input:checked"));
    const chosen = new Map(tests().map(each => [nameOf(each), each.value]));  // the rule cannot say which, until one is ticked
    panel.innerHTML = html;
    tests().forEach(each => each.value = chosen.get(nameOf(each)) ?? "in");
    lists().forEach(each => each.scrollTop = scrolled.get(nameOf(each)) ?? 0);
    controls().find(control => nameOf(control) === focused)?.focus({preventScroll: true});
    [...panel.children].find(card => card.dataset.feature === added)?.scrollIntoView({block: "nearest"});
  });

  const changeAll = (name, edit, added) => { change(name, edit); showConditions(added); };

  const fill = (selector, action, request, scrolls = true) => act(async () => {
    const {html, warning} = await ask(action, {...state, ...request}), panel = $(selector);
    if (html === undefined) return;
    if (scrolls) $("#error").textContent = warning;
    panel.querySelectorAll(".chart").forEach(chart => Plotly.purge(chart));
    panel.innerHTML = html;
    for (const chart of panel.querySelectorAll(".chart")) await draw(chart);
    if (scrolls) panel.scrollIntoView({block: "nearest"});
  });

  const save = request => act(async () => {
    const {text} = await ask("file", {...state, ...request});
    if (text) Object.assign(document.createElement("a"), {href: URL.createObjectURL(new Blob([text])), download: "system.rules"}).click();
  });

  function draggedRange(card, moved) {
    const [low, high] = card.querySelectorAll("[type=range]");
    if (moved === low) low.value = Math.min(low.value, high.value - 1);
    else high.value = Math.max(high.value, +low.value + 1);
    card.querySelectorAll(".bars > div").forEach((bar, place) => bar.classList.toggle("out", place < low.value || place >= high.value));
    return [low, high].map(handle => JSON.parse(handle.dataset.texts)[handle.value]).filter(Boolean).join(" and ");
  }

  function ticked(card) {
    const values = [...card.querySelectorAll("input:checked")].map(box => box.value), test = card.querySelector("select").value;
    if (values.length > 1) return `${card.dataset.feature} ${test} (${values.join(", ")})`;
    return values.length ? `${card.dataset.feature} ${test === "in" ? "==" : "!="} ${values[0]}` : "";
  }

  $("#conditions").addEventListener("input", ({target}) => {
    const card = target.closest(".card"), {feature} = card.dataset;
    const text = target.type === "range" ? draggedRange(card, target) : ticked(card);
    card.querySelector("code").textContent = text || "any";
    state.features = [...new Set([...state.features, feature])];
    change(`condition ${feature}`, {condition: [feature, text]});
    showConditions();
  });
  $("#conditions").addEventListener("pointerdown", ({target}) => isPressed = !target.closest("select"));
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => {
    isPressed = false;
    if (areBarsDue) showConditions();
    areBarsDue = false;
  });
  $("#conditions").addEventListener("click", ({target}) => {
    if (!target.matches(".drop")) return;
    const {feature} = target.closest(".card").dataset;
    state.features = state.features.filter(each => each !== feature);
    changeAll(`condition ${feature}`, {condition: [feature, ""]});
  });

  function search() {
    const typed = $("#search").value.toLowerCase().match(/\S+/g) ?? [], usable = list.filter(([, , , needsSide]) => hasSide || !needsSide);
    const within = count => usable.filter(entry => typed.every(word => entry.slice(0, count).join(" ").toLowerCase().includes(word)));
    const buttons = [...new Set([...within(2), ...within(3)])].slice(0, MOST_FOUND).map(([name, words, about]) => {
      const button = Object.assign(document.createElement("button"), {title: about, textContent: `${words} `});
      button.append(Object.assign(document.createElement("code"), {textContent: name}));
      button.addEventListener("click", () => {
        state.features = [...new Set([...state.features, name])];
        $("#search").value = "";
        $("#found").replaceChildren();
        changeAll("features", undefined, name);
      });
      return button;
    });
    $("#found").replaceChildren(...buttons.length ? buttons : ["No feature has those words."]);
  }
  for (const event of ["focus", "input"]) $("#search").addEventListener(event, search);
  $("#search").addEventListener("keydown", ({key}) => key === "Enter" && $("#found button")?.click());
  addEventListener("click", ({target}) => target.closest("#search, #found") || $("#found").replaceChildren());

  $("#rule").addEventListener("input", ({target}) => { sessionStorage.setItem(UNSENT, target.value); showRule(); });
  addEventListener("resize", showRule);
  new ResizeObserver(([{target}]) => document.documentElement.style.setProperty("--header", `${target.offsetHeight}px`)).observe($("header"));
  $("#rule").addEventListener("change", ({target}) => unsent() === null || changeAll("rule", {rule: target.value}));
  $("#rule").addEventListener("keydown", event => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    changeAll("rule", {rule: event.target.value});
  });
  $("#bet").addEventListener("change", ({target}) => changeAll("bet", {bet: target.value}));
  $("#odds").addEventListener("change", ({target}) => {
    state.odds = target.value;
    $("#fixtures").replaceChildren();
    changeAll("odds");
    fill("#versions", "versions", {}, false);
  });

  // A button acts on the text in view, so that text which cannot be read is never passed over.
  const inView = {get rule() { return unsent() ?? state.rule; }};
  $("#keep").addEventListener("click", () => fill("#versions", "keep", inView));
  $("#file").addEventListener("click", () => save(inView));
  $("#picks").addEventListener("click", () => fill("#fixtures", "picks", inView));
  $("#cost").addEventListener("click", () => act(async () => {
    const {html} = await ask("cost", toValidate = {...state, ...inView});
    if (!html) return;
    $("dialog div").innerHTML = html;
    $("dialog").showModal();
  }));
  $("dialog").addEventListener("click", ({target}) => {
    if (target.matches("button")) $("dialog").close();
    if (target.id === "validate") fill("#validations", "validate", toValidate);
  });
  $("#versions").addEventListener("click", ({target}) => {
    const rule = target.closest("tr")?.dataset.rule;
    if (target.matches(".open")) { changeAll("rule", {rule}); scrollTo(0, 0); }
    if (target.matches(".file")) save({rule});
    if (target.matches(".remove")) fill("#versions", "remove", {rule}, false);
  });

  $("#odds").value = state.odds;
  changeAll("start");
  if (unsent() !== null) changeAll("rule", {rule: unsent()});
  fill("#versions", "versions", {}, false);
}

$("#start") ? offer() : explore();
