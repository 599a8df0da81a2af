// The profile as functions, calls and a tree. Nothing here touches the page.
//
// The data that report/profile_html.cc writes:
//   names:     [[name, demangled or ""]]; every other name is an index into it
//   functions: [{name, head?, stale?, body, file?, line?, source?: [[line, text]], noSource?}]
//   body:      [[label, offset, count, [[callee, calls]]]]
//   flame:     [[depth, name, self, total, site label, site offset, how]], parents first
//   before:    in a comparison, the first profile's functions and flame
// Each figure below is an array with a value for each profile. Shares run from 0 to 1.

/* exported data, comparing, functions, functionNamed, root, latest, change, heat, placesOf,
   matcher, fullName, briefName, nameParts */

const data = JSON.parse(document.getElementById('data').textContent);
const comparing = 'before' in data;
const profiles = comparing ? [data.before, data] : [data];

// How a node of the tree came about; 1 is inlined. A repeated one is inlined, and its counts are
// also in its function's own profile.
const CALLED = 0;
const REPEATED = 2;

const zeros = () => profiles.map(() => 0);
const latest = figure => figure[figure.length - 1];
const change = figure => latest(figure) - figure[0];
// What makes a thing worth a look: its size or, in a comparison, how far it moved.
const heat = figure => comparing ? Math.abs(change(figure)) : figure[0];

function getOrAdd(map, key, make) {
  let value = map.get(key);
  if (!value) map.set(key, value = make());
  return value;
}

const functions = data.names.map(([name, demangled]) => ({
  name, demangled, self: zeros(), total: zeros(), entries: zeros(), bodies: [],
  callers: [], calls: new Map(), open: 0,
}));
const byName = new Map(functions.map(each => [each.name, each]));
const functionNamed = name => byName.get(name) || functions.find(each => each.demangled === name);

const fullName = each => each.demangled || each.name;

// Template arguments would fill any column before the function's own name came.
function briefName(each) {
  if (each.brief) return each.brief;
  let depth = 0;
  const brief = fullName(each).replace(/operator(?:<=>|<<|>>|->|[<>])|[^<>o]+|./gs, token => {
    if (token === '<') return depth++ ? '' : '<\u2026';
    if (token === '>' && depth) return --depth ? '' : '>';
    return depth ? '' : token;
  });
  // Rust's <Type as Trait>::method says too little without its brackets.
  each.brief = depth || brief.startsWith('<') ? fullName(each) : brief;
  return each.brief;
}

// The return type and scopes, the function's own name, and the parameters.
function nameParts(each) {
  const brief = briefName(each);
  const end = brief.search(/(?<!operator)\((?!anonymous namespace)|$/);
  const begin = brief.slice(0, end).search(/(operator\W.*|[^: ]*)$/s);
  return [brief.slice(0, begin), brief.slice(begin, end), brief.slice(end)];
}

// Every word has to occur in the name: mangled, in full, as displayed, or without templates.
function matcher(query) {
  const words = query.toLowerCase().replace(/<(\.\.\.)?>/g, '<\u2026>').split(/\s+/).filter(Boolean);
  return each => words.every(word => {
    if (!each.spellings) {
      const brief = briefName(each);
      each.spellings = [each.name, each.demangled, brief, brief.replace(/<\u2026>/g, '')]
          .join('\n').toLowerCase();
    }
    return each.spellings.includes(word);
  });
}

function callAt(caller, label, offset, callee) {
  return getOrAdd(caller.calls, `${label} ${callee.name}`, () => {
    const call = {caller, label, offset, callee, count: zeros(), share: zeros(), open: 0};
    callee.callers.push(call);
    return call;
  });
}

function addFunctions(profile, side) {
  for (const {name, head, body, ...about} of profile.functions) {
    const each = Object.assign(functions[name], about);
    each.entries[side] = head || 0;
    each.bodies[side] = body;
    for (const [label, offset, , targets] of body) {
      for (const [callee, count] of targets) {
        callAt(each, label, offset, functions[callee]).count[side] += count;
      }
    }
  }
}

// The flame view's tree, in which a function's call sites of one callee are one node.
const root = {share: profiles.map(() => 1), children: new Map(), depth: -1};

function addTree({flame}, side) {
  const whole = flame.reduce((sum, row) => sum + (row[6] === REPEATED ? 0 : row[2]), 0) || 1;
  const path = [];
  const leave = depth => {
    while (path.length > depth) for (const counted of path.pop().counted) --counted.open;
  };
  for (const [depth, name, self, total, label, offset, how] of flame) {
    leave(depth);
    const parent = depth ? path[depth - 1].node : root;
    const each = functions[name];
    const node = getOrAdd(parent.children, each,
                          () => ({function: each, parent, depth, share: zeros(), children: new Map()}));
    node.share[side] += total / whole;
    // In a recursion only the outermost frame counts, since its total holds the others.
    const counted = [];
    if (how !== REPEATED) {
      each.self[side] += self / whole;
      if (!each.open++) each.total[side] += total / whole;
      counted.push(each);
    }
    if (depth) {
      const call = callAt(parent.function, label, offset, each);
      if (how !== CALLED) call.inlined = true;
      if (!call.open++) call.share[side] += total / whole;
      counted.push(call);
    }
    path.push({node, counted});
  }
  leave(0);
}

profiles.forEach(addFunctions);
profiles.forEach(addTree);

// A function's lines, or its probes, counters or addresses, by offset. Its own share is divided
// among them by their counts. `share` adds what they inline, and `count` is the largest.
function placesOf(each) {
  if (each.places) return each.places;
  each.places = new Map();
  if (data.noPlaces || each.noPlaces) return each.places;
  const placeAt = (label, offset) => getOrAdd(each.places, offset, () => ({
    function: each, offset, label: label.replace(/(\.| -> ).*/, ''),
    count: zeros(), self: zeros(), share: zeros(), calls: [], parts: new Map(),
  }));
  each.bodies.forEach((body, side) => {
    const sum = body.reduce((all, record) => all + record[2], 0) || 1;
    for (const [label, offset, count] of body) {
      const place = placeAt(label, offset);
      place.count[side] = Math.max(place.count[side], count);
      place.self[side] += each.self[side] * count / sum;
      place.share[side] = place.self[side];
      if (count) getOrAdd(place.parts, label, zeros)[side] = count;
    }
  });
  for (const call of each.calls.values()) {
    const place = placeAt(call.label, call.offset);
    place.calls.push(call);
    call.share.forEach((share, side) => { place.share[side] += share; });
  }
  return each.places;
}
