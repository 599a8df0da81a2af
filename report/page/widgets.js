// What the views share: elements, figures as text, links and lists for the keyboard.

/* global change, comparing, data, fullName, latest, nameParts */
/* exported $, element, fill, number, percent, shareText, countText, lineOf, placeName, addressOf,
   link, nameLink, shade, makeOneTabStop, setTabStop */

const $ = id => document.getElementById(id);

// Strings become text nodes, so nothing from the profile is ever parsed as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Takes more children than a call can have arguments.
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
  return parent;
}

const number = new Intl.NumberFormat('en-US').format;

function percent(share) {
  if (share > 0 && share < 0.00005) return '<0.01%';
  return (100 * share).toFixed(share > 0 && share < 0.01 ? 2 : 1) + '%';
}

function shareText(figure) {
  if (!comparing) return percent(figure[0]);
  const moved = change(figure);
  if (Math.abs(moved) < 0.00005) return '0.0%';
  return (moved < 0 ? '\u2212' : '+') + percent(Math.abs(moved));
}

const countText = figure => figure.map(number).join(' \u2192 ');

// Offsets are kept modulo 65536, so large ones are lines above the declaration, or no line.
const lineOf = (each, offset) =>
    each.line && offset < 0x8000 && (each.line + offset) % 0x10000 ? each.line + offset : 0;

function placeName(each, {offset, label}) {
  if (data.keys !== 'lines') return label;
  if (lineOf(each, offset)) return String(lineOf(each, offset));
  return (each.line + offset) % 0x10000 === 0 ? 'no line' : `+${offset}`;
}

const addressOf = (each, place) =>
    '#' + encodeURIComponent(each.name) + (place ? `&offset=${place.offset}` : '');

const link = (each, place, text) => element('a', {href: addressOf(each, place), title: fullName(each)}, text);

// Where room is short, the function's own name is the last part to be cut.
function nameLink(each, place, prefix = '') {
  const anchor = Object.assign(link(each, place, prefix), {className: 'name'});
  anchor.append(...nameParts(each).map(part => element('span', {}, part)));
  if (each.mark) anchor.append(element('i', {className: 'faint'}, ` ${each.mark}`));
  return anchor;
}

// `strength` runs from 0 to 1.
function shade(node, figure, strength) {
  if (!(strength > 1e-9)) return;
  const colour = comparing && latest(figure) < figure[0] ? 'cold' : 'hot';
  node.style.background = `rgb(var(--${colour}) / ${0.05 + 0.45 * Math.sqrt(strength)})`;
}

function setTabStop(container, stop = container.querySelector('a')) {
  for (const anchor of container.querySelectorAll('a')) anchor.tabIndex = anchor === stop ? 0 : -1;
}

// Tab passes the container's links in one step, and the arrow keys move among them.
function makeOneTabStop(container) {
  container.addEventListener('keydown', event => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const links = [...container.querySelectorAll('a')];
    const at = links.indexOf(event.target);
    const next = links[{ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1,
                        Home: 0, End: links.length - 1}[event.key]];
    if (!next) return;
    event.preventDefault();
    setTabStop(container, next);
    next.focus();
  });
}
