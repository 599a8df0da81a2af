// The profile as functions, calls and a tree. Nothing here touches the page.
//
// The data that report/profile_html.cc writes:
//   names:     [[name, demangled or ""]]; every other name is an index into it
//   ranked:    how many of those the table lists. They come first, in the order of the tools' text
//   functions: [{name, self, total, entries, stale?, body?, file?, line?, source?: [[line, text]],
//               noSource?}]; model/ranking.h says what self and total mean
//   body:      [[label, offset, count, [[callee, calls]]]]
//   flame:     [[depth, name, total, site label, site offset, inlined]], parents first
//   whole:     what those totals are shares of
//   before:    in a comparison, the first profile's functions, flame and whole
// Each figure below is an array with a value for each profile. Shares run from 0 to 1.

/* exported data, comparing, functions, functionNamed, getOrAdd, root, latest, change, heat, placesOf */

const data = JSON.parse(document.getElementById('data').textContent);
const comparing = 'before' in data;
const profiles = comparing ? [data.before, data] : [data];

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
  callers: [], calls: new Map(),
}));
const byName = new Map(functions.map(each => [each.name, each]));
const functionNamed = name => byName.get(name) || functions.find(each => each.demangled === name);

function callAt(caller, label, offset, callee) {
  return getOrAdd(caller.calls, `${label} ${callee.name}`, () => {
    const call = {caller, label, offset, callee, count: zeros(), share: zeros(), estimate: zeros(),
                  open: 0};
    callee.callers.push(call);
    return call;
  });
}

function addFunctions(profile, side) {
  for (const {name, self, total, entries, body, ...about} of profile.functions) {
    const each = Object.assign(functions[name], about);
    [each.self[side], each.total[side], each.entries[side]] = [self, total, entries];
    if (!body) continue;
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

function addTree({flame, whole}, side) {
  const path = [];
  const leave = depth => {
    while (path.length > depth) --path.pop().call.open;
  };
  for (const [depth, name, total, label, offset, inlined] of flame) {
    leave(depth);
    const parent = depth ? path[depth - 1].node : root;
    const each = functions[name];
    const node = getOrAdd(parent.children, each,
                          () => ({function: each, parent, depth, share: zeros(), children: new Map()}));
    node.share[side] += total / whole;
    const call = depth ? callAt(parent.function, label, offset, each) : {share: zeros(), open: 0};
    if (inlined) call.inlined = true;
    // In a recursion only the outermost call counts, since its total holds the others.
    if (!call.open++) call.share[side] += total / whole;
    path.push({node, call});
  }
  leave(0);
}

// Without contexts a real call has only a count. To weigh it against inlined calls, the share of the
// callee's own copy is divided among its entries.
function estimateCalls({function: each, share}) {
  share.forEach((own, side) => {
    const calls = each.callers.reduce((sum, call) => sum + call.count[side], 0);
    const entries = Math.max(calls, each.entries[side], 1);
    for (const call of each.callers) call.estimate[side] = own * call.count[side] / entries;
  });
}

profiles.forEach(addFunctions);
profiles.forEach(addTree);
if (!data.contexts) root.children.forEach(estimateCalls);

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
