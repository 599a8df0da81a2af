// The table of functions or of lines, which can be sorted and searched.

/* global $, addressOf, briefName, change, comparing, data, element, exactness, fill, functions, heat,
   latest, makeOneTabStop, matcher, nameLink, number, percent, placeName, placesOf, setTabStop,
   shade, shareText */
/* exported list, drawList, markInList, restartList, revealInList, bestMatch */

const LIST_PAGE = 100;
// More rows than this take too long to draw unasked.
const MOST_REVEALED = 3000;

// All that decides what the table shows. `column` is a heading, or null for the hottest first.
const list = {ofLines: false, query: '', column: null, descending: true, rows: LIST_PAGE};

const shareColumn = (heading, pick, minor) =>
    ({heading, minor, value: pick, text: item => percent(pick(item))});
const changeColumn = (heading, key, minor) => ({
  heading, minor, shaded: key, value: item => change(item[key]), text: item => shareText(item[key]),
});
const countColumn = (heading, key) => ({
  heading, minor: true, value: item => item[key][0],
  text: item => item[key][0] ? number(item[key][0]) : '',
});
const functionOf = item => item.function || item;

function listColumns() {
  const total = list.ofLines ? 'share' : 'total';
  const figures = comparing ? [
    changeColumn('Self', 'self'), shareColumn('Before', item => item.self[0], true),
    shareColumn('After', item => latest(item.self), true), changeColumn('Total', total),
  ] : [
    shareColumn('Self', item => item.self[0]), shareColumn('Total', item => item[total][0]),
    list.ofLines ? countColumn('Count', 'count') : countColumn('Entries', 'entries'),
  ];
  return [...figures, {heading: 'Function', value: item => briefName(functionOf(item))}];
}

// Functions that are only called have no counts, so only a search lists them.
function listItems() {
  let items = list.query.trim() ? functions.filter(matcher(list.query)) : functions.slice(0, data.ranked);
  if (list.ofLines) {
    items = items.flatMap(each => [...placesOf(each).values()])
        .filter(place => place.share.some(Boolean));
  }
  const column = listColumns().find(each => each.heading === list.column);
  if (!column && !list.ofLines) return items;
  const value = column ? column.value : item => heat(item.self);
  const order = list.descending ? -1 : 1;
  return items.map(item => [value(item), item])
      .sort(([a], [b]) => order * ((a > b) - (a < b))).map(([, item]) => item);
}

// The address of the first row among those that the search names most exactly.
function bestMatch() {
  const items = listItems();
  const scores = items.map(item => exactness(functionOf(item), list.query));
  const item = items[scores.indexOf(scores.reduce((most, score) => Math.max(most, score), 0))];
  return addressOf(functionOf(item), list.ofLines && item);
}

function listRow(item, columns, largest) {
  const each = functionOf(item);
  const anchor = list.ofLines ? nameLink(each, item, `${placeName(each, item)} in `) : nameLink(each);
  const cells = columns.slice(0, -1).map(({text, minor, shaded}) => {
    const cell = element('td', {className: minor ? 'minor' : ''}, text(item));
    if (shaded) shade(cell, item[shaded], Math.min(1, heat(item[shaded]) / largest));
    return cell;
  });
  const onclick = event => { if (!anchor.contains(event.target)) anchor.click(); };
  return element('tr', {onclick}, ...cells, element('td', {className: 'clip'}, anchor));
}

function listHeading({heading, minor}, index) {
  const cell = element('th', {className: minor ? 'minor' : ''}, element('button', {}, heading));
  const sorted = heading === (list.column || (comparing ? null : 'Self'));
  if (sorted) cell.setAttribute('aria-sort', list.descending ? 'descending' : 'ascending');
  cell.onclick = () => {
    restartList({column: heading, descending: sorted ? !list.descending : heading !== 'Function'});
    $('list-head').children[index].firstChild.focus();
  };
  return cell;
}

let listMark = [];

function markInList(each, place) {
  listMark = [each, place];
  const address = each && addressOf(each, list.ofLines && place);
  let stop;
  for (const anchor of $('list-rows').querySelectorAll('a')) {
    if (anchor.closest('tr').classList.toggle('chosen', anchor.getAttribute('href') === address)) {
      stop = anchor;
    }
  }
  setTabStop($('list-rows'), stop);
}

function drawList(changes) {
  Object.assign(list, changes);
  const columns = listColumns();
  const items = listItems();
  const largest = items.reduce((most, item) => Math.max(most, heat(item.self)), 0);
  fill($('list-head'), columns.map(listHeading));
  fill($('list-rows'), items.slice(0, list.rows).map(item => listRow(item, columns, largest)));
  if ($('list-search').value !== list.query) $('list-search').value = list.query;
  $('list-found').textContent = items.length ? number(items.length) : 'No match';
  $('list-more').hidden = items.length <= list.rows;
  $('list-functions').setAttribute('aria-pressed', !list.ofLines);
  $('list-lines').setAttribute('aria-pressed', list.ofLines);
  markInList(...listMark);
}

// For a change of which rows there are, or of their order.
function restartList(changes) {
  drawList({...changes, rows: LIST_PAGE});
  $('list-pane').scrollTop = 0;
}

function revealInList() {
  const chosen = () => $('list-rows').querySelector('.chosen');
  const index = chosen() ? -1 : listItems().indexOf(listMark[list.ofLines ? 1 : 0]);
  if (index >= 0 && index < MOST_REVEALED) drawList({rows: index + LIST_PAGE});
  if (chosen()) chosen().scrollIntoView({block: 'nearest'});
}

for (const [id, ofLines] of [['list-functions', false], ['list-lines', true]]) {
  $(id).onclick = () => restartList({ofLines, column: null, descending: true});
}
if (data.keys !== 'lines') $('list-lines').textContent = 'Locations';
$('list-lines').hidden = 'noPlaces' in data;
$('list-more').onclick = () => drawList({rows: 4 * list.rows});
$('list-legend').textContent =
    (comparing ? 'Changes in the share of the whole profile; red is hotter. '
               : 'Both percentages are of the whole profile. ') +
    'Self is its own code, wherever that is inlined. Total adds what is inlined in it' +
    (data.contexts ? ' and what it calls.' : ', but not what it calls.');
makeOneTabStop($('list-rows'));
