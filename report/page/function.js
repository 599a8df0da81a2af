// The chosen function: its figures, its callers and callees, and its counts by line.

/* global $, briefName, comparing, countText, data, element, fill, fullName, heat, latest, lineOf, link,
   makeOneTabStop, nameLink, percent, placeName, placesOf, setTabStop, shade, shareText */
/* exported drawFunction, drawAbsence, markPlace, hottestPlaces */

const HOT_PLACES = 5;

// Code that the compiler merged from many lines can be the hottest, but is nothing one could edit.
const hottestPlaces = each => [...placesOf(each).values()]
    .filter(place => heat(place.share) > 1e-12 && (!each.line || lineOf(each, place.offset)))
    .sort((a, b) => heat(b.share) - heat(a.share));

// Calls.

const sum = (a, b) => a.map((value, side) => value + b[side]);
const weightOf = call => sum(call.share, call.estimate);

function callFigure(call) {
  const parts = [];
  if (call.share.some(Boolean)) parts.push(shareText(call.share) + (call.inlined ? ' inlined' : ''));
  if (call.count.some(Boolean)) parts.push(`${countText(call.count)} \u00d7`);
  return parts.join(', ');
}

// One row for each function at the other `end`, which remembers the hottest of its call sites.
function groupCalls(calls, end) {
  const hotter = (a, b) => heat(weightOf(b)) - heat(weightOf(a)) || latest(b.count) - latest(a.count);
  const groups = new Map();
  for (const call of [...calls].sort(hotter)) {
    const group = groups.get(call[end]);
    groups.set(call[end], !group ? call : {
      ...group, share: sum(group.share, call.share), count: sum(group.count, call.count),
      estimate: sum(group.estimate, call.estimate), inlined: group.inlined || call.inlined,
    });
  }
  return [...groups.values()].sort(hotter);
}

function drawCalls(pane, calls, end, none) {
  const figure = call =>
      (call.estimate.some(Boolean) ? `\u2248${shareText(weightOf(call))}: ` : '') + callFigure(call);
  const rows = groupCalls(calls, end).map(call => element(
      'tr', {}, element('td', {className: 'faint'}, figure(call)),
      element('td', {className: 'clip'}, nameLink(call[end], end === 'caller' && call))));
  fill(pane, [rows.length ? fill(element('table', {}), rows) : element('p', {className: 'faint'}, none)]);
  setTabStop(pane);
  pane.scrollTop = 0;
}

// Lines.

const noteLine = (...children) => element('div', {className: 'call clip faint'}, ...children);

function placeRow(label, place, largest, text) {
  const code = element('td', {}, ...text === undefined ? [] : [element('div', {}, text || ' ')]);
  if (!place) {
    return element('tr', {}, element('td', {className: 'faint'}, label), element('td', {}),
                   element('td', {className: 'minor'}), code);
  }
  if (text === undefined && [...place.parts.keys()].some(part => part !== place.label)) {
    for (const [part, count] of place.parts) code.append(noteLine(`${part}: ${countText(count)}`));
  }
  for (const call of place.calls) {
    code.append(noteLine(`\u21b3 ${callFigure(call)} `, link(call.callee, null, briefName(call.callee)),
                         element('i', {}, ` ${call.callee.mark}`)));
  }
  const counted = place.count.some(Boolean) || !place.calls.length;
  const row = element(
      'tr', {place}, element('td', {className: 'faint'}, label),
      element('td', {}, place.share.some(Boolean) ? shareText(place.share) : ''),
      element('td', {className: 'minor'}, counted ? countText(place.count) : ''), code);
  shade(row, place.share, heat(place.share) / largest);
  return row;
}

function sourceTable(each) {
  const left = new Map(placesOf(each));
  const largest = [...left.values()].reduce((most, place) => Math.max(most, heat(place.share)), 0);
  const rows = [];
  let last = 0;
  for (const [line, text] of each.source || []) {
    if (last && line !== last + 1) rows.push(placeRow('\u22ee'));
    const place = lineOf(each, line - each.line) && left.get(line - each.line);
    if (place) left.delete(place.offset);
    rows.push(placeRow(String(line), place, largest, text));
    last = line;
  }
  if (last && left.size) rows.push(placeRow('', null, 0, '\nCounts that belong to no line above:'));
  for (const place of [...left.values()].sort((a, b) => a.offset - b.offset)) {
    rows.push(placeRow(placeName(each, place), place, largest));
  }
  const head = element(
      'tr', {}, element('th', {}, data.keys === 'lines' ? 'Line' : 'At'), element('th', {}, 'Total'),
      element('th', {className: 'minor'}, 'Count'), element('th', {}));
  return element('table', {}, element('thead', {}, head), fill(element('tbody', {}), rows));
}

function markPlace(place) {
  const pane = $('source-pane');
  pane.scrollTo(0, 0);
  for (const row of pane.querySelectorAll('tr')) {
    if (row.classList.toggle('chosen', Boolean(place) && row.place === place)) {
      pane.scrollTop = row.offsetTop - pane.clientHeight / 3;
    }
  }
}

// The whole.

function aboutFunction(each) {
  const figure = shares => shares.map(percent).join(' \u2192 ');
  const facts = [`Self ${figure(each.self)}`, `total ${figure(each.total)}`];
  if (each.entries.some(Boolean)) facts.push(`entries ${countText(each.entries)}`);
  const where = each.file ? ` \u00b7 ${each.file}:${each.line}` : '';
  const parts = [element('h2', {}, fullName(each)),
                 element('p', {}, facts.join(', '), element('span', {className: 'faint'}, where))];
  const hottest = hottestPlaces(each).slice(0, HOT_PLACES).map(
      place => link(each, place, `${placeName(each, place)} (${shareText(place.share)})`));
  if (hottest.length) {
    parts.push(element('p', {id: 'hottest-lines'}, comparing ? 'Moved most: ' : 'Hottest: ',
                       ...hottest.flatMap(anchor => [anchor, ' ']),
                       element('span', {className: 'faint minor'}, 'Press n for the next.')));
  }
  if (each.stale) parts.push(element('p', {className: 'warn'}, `It ${each.stale}.`));
  const lack = each.bodies.length ? data.noPlaces || each.noPlaces || each.noSource || data.noSource
      : 'The profile has no counts of its code, which may be in another binary.';
  if (lack) parts.push(element('p', {className: 'faint'}, lack));
  return parts;
}

function drawFunction(each) {
  fill($('function-about'), aboutFunction(each));
  $('function-calls').hidden = $('source-pane').hidden = false;
  drawCalls($('caller-pane'), each.callers, 'caller', data.noCalls || 'No call to it was sampled.');
  drawCalls($('callee-pane'), each.calls.values(), 'callee', 'No call from it was sampled.');
  fill($('source-pane'), [sourceTable(each)]);
}

function drawAbsence(...message) {
  fill($('function-about'), [element('p', {className: 'warn', role: 'alert'}, ...message)]);
  $('function-calls').hidden = $('source-pane').hidden = true;
}

makeOneTabStop($('caller-pane'));
makeOneTabStop($('callee-pane'));
