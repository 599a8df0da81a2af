// The flame view: each function above what it inlines or calls, as wide as its share.

/* global $, addressOf, briefName, change, comparing, data, element, fill, makeOneTabStop, matcher,
   nameParts, percent, root, setTabStop */
/* exported flame, drawFlame */

const FLAME_ROW = 20;
const FLAME_HINT = (comparing ? 'Red grew and blue shrank. ' : '') +
    `Functions above what they ${data.contexts ? 'call or ' : ''}inline; click to zoom`;

const flame = {zoom: root, query: '', chosen: null};

// A comparison adds both shares, so that what vanished is as visible as what appeared.
const flameWeight = node => node.share.reduce((sum, share) => sum + share);

function flameColour(node) {
  if (comparing) {
    const moved = change(node.share) / Math.max(...node.share);
    return `hsl(${moved < 0 ? 212 : 14} ${100 * Math.sqrt(Math.abs(moved))}% ${86 - 20 * Math.abs(moved)}%)`;
  }
  const {name} = node.function;
  const seed = name.length * 7 + name.charCodeAt(name.length >> 1) || 0;
  return `hsl(${14 + seed * 17 % 36} 92% ${68 + seed * 7 % 12}%)`;
}

function drawFlame(changes) {
  Object.assign(flame, changes);
  const pixels = $('flame-boxes').clientWidth;
  const matches = matcher(flame.query);
  const hadFocus = $('flame-boxes').contains(document.activeElement);
  const boxes = [];
  const addBox = (node, left, width) => {
    const each = node.function;
    const title = `${node.share.map(percent).join(' \u2192 ')} ${briefName(each)} ${each.mark}`.trim();
    const className = `clip${matches(each) ? '' : ' dim'}${each === flame.chosen ? ' chosen' : ''}`;
    const box = element('a', {node, title, className, href: addressOf(each)},
                        width * pixels > 30 ? nameParts(each)[1] : '');
    Object.assign(box.style, {left: `${100 * left}%`, width: `${100 * width}%`,
                              top: `${node.depth * FLAME_ROW}px`, background: flameColour(node)});
    boxes.push(box);
  };
  for (let node = flame.zoom; node !== root; node = node.parent) addBox(node, 0, 1);
  boxes.reverse();
  const queue = [[flame.zoom, 0, 1]];
  for (const [node, start, width] of queue) {
    const children = [...node.children.values()].sort((a, b) => flameWeight(b) - flameWeight(a));
    const whole = Math.max(flameWeight(node), children.reduce((sum, child) => sum + flameWeight(child), 0));
    let left = start;
    for (const child of children) {
      const share = width * flameWeight(child) / whole;
      if (!(share * pixels >= 1)) break;
      addBox(child, left, share);
      queue.push([child, left, share]);
      left += share;
    }
  }
  fill($('flame-boxes'), boxes);
  $('flame-boxes').style.height = `${(queue[queue.length - 1][0].depth + 1) * FLAME_ROW}px`;
  $('flame-unzoom').hidden = flame.zoom === root;
  const stop = boxes.find(box => box.node === flame.zoom) || boxes[0];
  setTabStop($('flame-boxes'), stop);
  if (hadFocus && stop) stop.focus({preventScroll: true});
}

for (const type of ['mouseover', 'focusin', 'mouseleave']) {
  $('flame-boxes').addEventListener(type, event => {
    $('flame-note').textContent = event.target.title || FLAME_HINT;
  });
}
$('flame-note').textContent = FLAME_HINT;
window.addEventListener('resize', () => drawFlame());
makeOneTabStop($('flame-boxes'));
