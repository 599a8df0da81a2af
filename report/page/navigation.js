// The address decides which function is shown, and each step of the history keeps its view.

/* global $, addressOf, bestMatch, briefName, data, drawAbsence, drawFlame, drawFunction, drawList,
   element, fill, flame, functionNamed, functions, hottestPlaces, list, markInList, markPlace,
   nameLink, placesOf, restartList, revealInList, root */

const shown = {function: null, place: null, step: null};
const viewsByStep = new Map();
const scrolled = [document.scrollingElement, ...document.querySelectorAll('.pane, #flame-pane')];

// "#NAME" or "#NAME&offset=N".
function readAddress() {
  const [, text, offset] = /^#?(.*?)(?:&offset=(\d+))?$/s.exec(location.hash);
  try {
    return [decodeURIComponent(text), Number(offset)];
  } catch (notEncoded) {
    return [text, Number(offset)];
  }
}

function showAddress(zoom) {
  const [name, offset] = readAddress();
  const each = name ? functionNamed(name) : functions[0];
  if (!functions.length) {
    drawAbsence('The profile has no functions.');
  } else if (!each) {
    drawAbsence(`The profile has no function named ${name}. It may not have run, or its name may ` +
                'have changed. Search for it, or go to ', nameLink(functions[0]), '.');
  } else if (each !== shown.function) {
    drawFunction(each);
  }
  shown.function = each;
  shown.place = each && (placesOf(each).get(offset) || hottestPlaces(each)[0]);
  document.title = each && name ? `${briefName(each)} \u00b7 ${data.title}` : data.title;
  markPlace(shown.place);
  markInList(each, shown.place);
  drawFlame({zoom, chosen: each, query: list.query});
}

// In a narrow window the function is below the list, so the window has to scroll too.
function reveal() {
  revealInList();
  $('function-section').scrollIntoView({block: 'nearest'});
  const line = $('source-pane').querySelector('.chosen');
  if (line && /&offset=/.test(location.hash)) line.scrollIntoView({block: 'nearest'});
}

// Runs when the address has changed and the page has not. Returns whether the step is a new one.
function takeStep(zoom = flame.zoom) {
  viewsByStep.set(shown.step, {list: {...list}, zoom: flame.zoom,
                               scrolls: scrolled.map(pane => [pane.scrollLeft, pane.scrollTop])});
  if (!history.state) history.replaceState(Math.random(), '');
  shown.step = history.state;
  const view = viewsByStep.get(shown.step);
  if (view) drawList(view.list);
  showAddress(view ? view.zoom : zoom);
  if (view) scrolled.forEach((pane, i) => pane.scrollTo(...view.scrolls[i]));
  return !view;
}

function go(address, zoom) {
  const focused = document.activeElement;
  const pane = focused.closest('#caller-pane, #callee-pane');
  if (address === location.hash && (!zoom || zoom === flame.zoom)) {
    showAddress(flame.zoom);
  } else {
    history.pushState(null, '', address);
    takeStep(zoom);
  }
  if (zoom) return;
  // The link that had the focus may be gone. One can then walk on in the same direction.
  if (!focused.isConnected) {
    (pane && pane.querySelector('a') || $('source-pane')).focus({preventScroll: true});
  }
  reveal();
}

function goToNextHottest() {
  const places = shown.function ? hottestPlaces(shown.function) : [];
  if (!places.length) return;
  go(addressOf(shown.function, places[(places.indexOf(shown.place) + 1) % places.length]));
}

const isModified = event => event.ctrlKey || event.metaKey || event.altKey;

document.addEventListener('click', event => {
  const anchor = event.target.closest('a');
  if (!anchor || isModified(event) || event.shiftKey) return;
  event.preventDefault();
  go(anchor.getAttribute('href'), anchor.node);
});

const shortcuts = new Map([
  ['/', () => $('list-search').select()], ['n', goToNextHottest], ['s', () => $('source-pane').focus()],
]);
document.addEventListener('keydown', event => {
  if (event.target === $('list-search') || isModified(event) || !shortcuts.has(event.key)) return;
  event.preventDefault();
  shortcuts.get(event.key)();
});

$('skip-to-source').onclick = shortcuts.get('s');
$('flame-unzoom').onclick = () => go(location.hash, root);
$('list-search').oninput = () => {
  restartList({query: $('list-search').value});
  drawFlame({query: list.query});
};
$('list-search').onkeydown = event => {
  const first = $('list-rows').querySelector('a');
  if (!first || !['Enter', 'ArrowDown'].includes(event.key)) return;
  event.preventDefault();
  if (event.key === 'Enter') go(bestMatch());
  (event.key === 'Enter' && $('list-rows').querySelector('.chosen a') || first).focus({preventScroll: true});
};
window.onpopstate = () => { if (takeStep()) reveal(); };
history.scrollRestoration = 'manual';

$('page-title').textContent = data.title;
$('summary-line').textContent = data.headline;
fill($('summary-rows'), data.summary.map(
    ([label, value]) => element('div', {}, element('dt', {}, label), element('dd', {}, value))));
drawList();
takeStep();
// A shallow tree leaves its room to the panes below. Zooming then moves nothing.
$('flame-pane').style.height = `min(18vh, ${$('flame-boxes').style.height})`;
markPlace(shown.place);
if (location.hash) reveal();
