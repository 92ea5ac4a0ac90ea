// Reading a filter's text as tests of a bet. What cannot be read or found is an error, never an empty list.
const COMPARISONS = {
  ">": (a, b) => a > b, ">=": (a, b) => a >= b, "<": (a, b) => a < b, "<=": (a, b) => a <= b,
  "=": (a, b) => a === b, ":": (a, b) => a === b, "!=": (a, b) => a !== b,
};
const NAMED = /^([a-z#]+)(>=|<=|!=|[:=<>])(.*)$/;
const ALIASES = {odds: "price", selection: "bet", number: "#"};
const PLAIN_LETTERS = {"ø": "o", "ł": "l", "ı": "i", "đ": "d", "ß": "ss", "æ": "ae", "–": "-", "“": '"', "”": '"', "’": "'"};
const fold = text => `${text ?? ""}`.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "")
  .replace(/[øłıđßæ–“”’]/g, letter => PLAIN_LETTERS[letter]).replace(/\s+/g, " ");
const beginsAWord = phrase => {
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])${phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}`, "u");
  return text => pattern.test(text);
};

// What can be searched, by name: each column, and the teams of its matches.
// A field has a list of texts or numbers for each distinct value of its column.
function fieldsOf(columns, numeric) {
  const fields = new Map(columns.map(({name, codes, values}) => [
    fold(name), {codes, numeric: name in numeric, values: values.map(value => [name in numeric ? value : fold(value)])},
  ]));
  const {codes, values} = fields.get("match");
  const sides = values.map(([text]) => text.split("; ").map(match => match.split(" v ")));
  for (const [name, pick] of [["team", both => both], ["home", both => both[0]], ["away", both => both.slice(1)]])
    fields.set(name, {codes, values: sides.map(matches => matches.flatMap(pick))});
  return fields;
}

const occurs = (fields, fits) => fields.some(field => field.values.some(own => own.some(fits)));
function testOf(fields, fits) {
  const found = fields.map(({codes, values}) => [codes, values.map(own => own.some(fits))]);
  return bet => found.some(([codes, fit]) => fit[codes[bet]]);
}

// A whole name means that name alone, so that Dundee is not Dundee United.
function textTest(fields, phrase) {
  const fits = [text => text === phrase, beginsAWord(phrase)].find(fits => occurs(fields, fits));
  if (!fits) throw Error(`No bet has "${phrase}".`);
  return testOf(fields, fits);
}

// A year, a month or a day as the start of an ISO date, or null.
function dateOf(text) {
  const parts = /^(\d\d?\/){1,2}\d{4}$/.test(text) ? text.split("/").reverse() : text.split("-");
  const date = parts.map(part => part.padStart(2, "0")).join("-");
  return /^(19|20)\d\d(-\d\d){0,2}$/.test(date) && new Date(date).toJSON()?.startsWith(date) ? date : null;
}

// A season as 2020/21, or its first year, or null.
function seasonOf(text) {
  const [, first, last] = text.match(/^(\d{4})(?:[-/](?:\d\d)?(\d\d))?$/) ?? [];
  if (!last) return first ?? null;
  return (+first + 1) % 100 === +last ? `${first}/${last}` : null;
}

function namedTest(fields, name, sign, wanted) {
  const field = fields.get(ALIASES[name] ?? name), compare = COMPARISONS[sign];
  if (!field) throw Error(`There is no column "${name}". Use one of: ${[...fields.keys()].join(", ")}.`);
  if (!wanted) throw Error(`Give a value after ${name}${sign}`);
  if (field.numeric) {
    const number = Number(wanted.replace(/%$/, "e0").replace(/,(?=\d{3}\b)/g, ""));
    if (Number.isNaN(number)) throw Error(`"${wanted}" is not a number, like ${name}${sign}2.5`);
    const scale = name === "clv" ? 100 : 1;
    return testOf([field], value => value !== null && compare(+(scale * value).toFixed(6), number));
  }
  if (name === "date" || name === "season") {
    const period = name === "date" ? dateOf(wanted) : seasonOf(wanted);
    if (!period) throw Error(`"${wanted}" is not a ${name}, like ${name === "date" ? "2023, 2023-12 or 2023-12-31" : "2023/24"}.`);
    // Cut to the period's length, so that all of December is up to 2023-12.
    return testOf([field], text => /^\d/.test(text) && compare(text.slice(0, period.length), period));
  }
  if (/[<>]/.test(sign)) throw Error(`"${name}" is text. Write ${name}:${wanted}`);
  const test = sign === ":" ? textTest([field], wanted) : testOf([field], text => text === wanted);
  return sign === "!=" ? bet => !test(bet) : test;
}

function testsOf(typed, fields) {
  const text = fold(typed).replace(/(?<![^ ])#(?=\d)/g, "#:").replace(/"[^"]*"?| ?(>=|<=|!=|==?|[:<>]) ?/g, (all, sign) => sign?.replace("==", "=") ?? all);
  const words = (text.match(/(?:"[^"]*"?|[^ "])+/g) ?? []).filter(word => word !== "and"), tests = [];
  const texts = [...fields.values()].filter(field => !field.numeric), unquoted = word => word.replaceAll('"', "");
  while (words.length) {
    const word = words.shift(), [, name, sign, value] = word.match(NAMED) ?? [];
    const field = fields.get(ALIASES[name] ?? name), within = field ? [field] : texts;
    const isWhole = phrase => dateOf(phrase) || seasonOf(phrase) || occurs(within, text => text === phrase);
    let phrase = unquoted(value ?? word);
    // Words stay together while they spell one name, or while neither is a name by itself.
    while (words.length && !word.includes('"') && !field?.numeric && !NAMED.test(words[0])) {
      const longer = `${phrase} ${unquoted(words[0])}`, begins = beginsAWord(unquoted(words[0]));
      const nextStands = dateOf(words[0]) || seasonOf(words[0]) || occurs(texts, text => begins(text.split(" ")[0]) && text.split(" ").every((part, n) => part === words[n]));
      if (!occurs(within, beginsAWord(longer)) && (isWhole(phrase) || nextStands)) break;
      phrase = longer;
      words.shift();
    }
    if (!name && /-/.test(phrase) && dateOf(phrase) && seasonOf(phrase))
      throw Error(`Write date:${phrase} for the month, or ${seasonOf(phrase)} for the season.`);
    const column = name ?? (dateOf(phrase) ? "date" : seasonOf(phrase) ? "season" : null);
    tests.push(column ? namedTest(fields, column, sign ?? ":", phrase) : textTest(texts, phrase));
  }
  return tests;
}
