// Uses the pages that tests/page.sh wrote. The expected figures follow from its profiles.
/* eslint-env browser */
'use strict';
const {deepStrictEqual: equal, match, ok} = require('assert');
const fs = require('fs');
const Chromium = require('./chromium');

const HOSTILE = '</script><img/src=x/onerror=alert(1)>"\'&amp;%zz#';
let page;

const texts = selector => page.run(
    query => [...document.querySelectorAll(query)].map(
        node => [...node.cells || [node]].map(cell => cell.textContent).join(' ').trim().replace(/ +/g, ' ')),
    selector);
const text = async selector => (await texts(selector)).join('|');
const heading = () => text('#function-about h2');
const click = (selector, label) => page.run(
    (query, wanted) => [...document.querySelectorAll(query)].find(
        node => node.textContent.includes(wanted)).click(), selector, label);
const travel = steps => page.run(by => new Promise(resolve => {
  addEventListener('popstate', () => resolve(), {once: true});
  history.go(by);
}), steps);
const property = (selector, name) =>
    page.run((query, key) => document.querySelector(query)[key], selector, name);
const colourOf = (selector, label) => page.run(
    (query, wanted) => getComputedStyle([...document.querySelectorAll(query)].find(
        node => node.textContent.includes(wanted))).backgroundColor.match(/[\d.]+/g).map(Number),
    selector, label);
const isInView = (selector, frame) => page.run((inner, outer) => {
  const {top} = document.querySelector(inner).getBoundingClientRect();
  const around = outer ? document.querySelector(outer).getBoundingClientRect()
                       : {top: 0, bottom: innerHeight};
  return top >= around.top - 1 && top < around.bottom;
}, selector, frame);

async function search(query) {
  await page.run(() => document.activeElement.blur());
  await page.press('/');
  await page.type(query);
  return text('#list-rows a');
}

const linesOf = file => fs.readFileSync(file, 'utf8').trim().split('\n');
// Each row's figures and full name.
const tableRows = () => page.run(() => [...document.querySelectorAll('#list-rows tr')].map(
    row => [...[...row.cells].slice(0, -1).map(cell => cell.textContent), row.querySelector('a').title]));
// The text and the page round to different places.
const expectClose = (shown, printed, what) =>
    ok(Math.abs(parseFloat(shown) - parseFloat(printed)) < 0.051, `${what}: ${shown}, not ${printed}`);

const tests = {
  async 'the table has the functions, order and shares of the text'() {
    for (const name of ['app', 'contexts', 'one']) {
      await page.open(`${name}.html`);
      const lines = linesOf(`${name}.txt`);
      const printed = lines.slice(lines.indexOf('Hottest functions') + 2)
          .map(line => line.trim().split(/ +/));
      const rows = await tableRows();
      equal(rows.map(row => row[3]), printed.map(row => row[5]));
      rows.forEach(([self, total, , each], i) => {
        expectClose(total, printed[i][0], `the total of ${each}`);
        expectClose(self, printed[i][1], `the self of ${each}`);
      });
      match(await text('#summary-line'), new RegExp(`, ${rows.length} functions`));
      equal(await text('#list-found'), String(rows.length));
    }
  },

  async 'a comparison has the functions, order and shares of the text'() {
    for (const name of ['diff', 'three']) {
      await page.open(`${name}.html`);
      const printed = linesOf(`${name}.txt`).slice(0, -1).map(line => line.split(' '));
      const rows = await tableRows();
      equal(rows.map(row => row[4]), printed.map(row => row[2]));
      rows.forEach(([, before, after, , each], i) => {
        expectClose(before, printed[i][0], `${each} before`);
        expectClose(after, printed[i][1], `${each} after`);
      });
    }
  },

  async 'inlined code in a gcov profile counts once'() {
    await page.open('one.html');
    equal(await heading(), 'Mix');
    match(await text('#source-pane tr'), /% 500 sink \+= n;/);
    await page.open('one.html', '#Round');
    match(await text('#source-pane tr'), /% 300 sink \*= 5;/);
  },

  async 'the flame view labels each function with its own name'() {
    await page.open('names.html');
    equal((await texts('#flame-boxes a')).reverse(), [
      'load', 'load', 'load_all', 'load', 'name[abi:cxx11]', 'sort<…>', 'get', 'put', 'put', 'Box', 'Box',
      'operator()', 'hidden', 'operator<<<…>', 'operator unsigned long', 'operator[]', 'pick<…>', 'cold',
      'handler<…>', 'less<…>', 'operator()', 'keep<…>', 'keep<…>']);
  },

  async 'no two rows look alike'() {
    await page.open('names.html');
    const shown = await texts('#list-rows a');
    equal(new Set(shown).size, shown.length);
    equal(await search('put'), 'Box<…>::put(int) long|Box<…>::put(int) int');
    await search('keep');
    equal(await texts('#list-rows i'), ['short', 'char']);
  },

  async 'Enter opens the function whose heading or symbol was typed'() {
    await page.open('names.html');
    const links = await page.run(() => [...document.querySelectorAll('#list-rows a')].map(
        anchor => [anchor.title, anchor.hash.slice(1)]));
    for (const [name, symbol] of links) {
      await search(name);
      await page.press('Enter');
      equal(await heading(), name);
      await search(symbol);
      await page.press('Enter');
      equal(await page.run(() => location.hash), `#${symbol}`);
    }
    await search('io::load');
    await page.press('Enter');
    equal(await heading(), 'io::load()');
  },

  async 'callers are in order of weight, inlined or not'() {
    await page.open('calls.html');
    equal(await texts('#caller-pane tr'), [
      '≈30.0%: 60 × often', '≈12.5%: 25 × sometimes', '5.0% inlined inliner', '≈2.5%: 5 × seldom']);
  },

  async 'sorting shows the top of the new order'() {
    await page.open('calls.html');
    await page.run(() => { document.getElementById('list-pane').scrollTop = 500; });
    await click('#list-head button', 'Total');
    equal(await property('#list-pane', 'scrollTop'), 0);
  },

  async 'a link shows its function in the table and its line, in any window'() {
    await page.open('calls.html', '#seldom');
    ok(await isInView('#list-rows .chosen', '#list-pane'));
    for (const width of [380, 1280]) {
      await page.resize(width, 800);
      await page.open('app.html', '#work&offset=80');
      match(await text('#source-pane .chosen'), /sink \+= 80;/);
      ok(await isInView('#source-pane .chosen', '#source-pane') && await isInView('#source-pane .chosen'));
    }
  },

  async 'Back undoes a zoom, and its undoing'() {
    await page.open('app.html', '#work');
    await click('#flame-boxes a', 'work');
    await click('#flame-unzoom', '');
    await travel(-1);
    equal(await text('#flame-boxes a'), 'work|leaf');
    await travel(-1);
    equal([await heading(), await property('#flame-unzoom', 'hidden')], ['work', true]);
  },

  async 'shares have one base'() {
    await page.open('app.html');
    equal((await texts('#list-rows tr')).slice(0, 4), [
      '50.0% 50.0% 70 leaf', '20.0% 60.0% 5 work', '15.0% 15.0% 9 Box<…>::put(int)', '10.0% 10.0% 1 main']);
    equal(await heading(), 'leaf');
    await click('#list-head button', 'Total');
    equal((await texts('#list-rows a'))[0], 'work');
    await click('#list-lines', '');
    equal((await texts('#list-rows tr'))[0], '50.0% 50.0% 500 2 in leaf');
  },

  async 'calls can be walked up and down'() {
    await page.open('app.html', '#leaf');
    equal(await texts('#caller-pane tr'), ['40.0% inlined work', '≈10.0%: 70 × main']);
    await click('#caller-pane a', 'main');
    match(await text('#source-pane .chosen'), /leaf\(2\);/);
    equal(await texts('#callee-pane tr'), ['≈60.0%: 5 × work', '≈10.0%: 70 × leaf', '2 × puts']);
    await click('#callee-pane a', 'puts');
    match(await text('#function-about'), /no counts of its code/);
    equal(await text('#caller-pane a'), 'main');
  },

  async 'the hottest line is in view, and inlined calls are shaded'() {
    await page.open('app.html', '#work');
    match(await text('#source-pane .chosen'), /^105 40.0% .*leaf\(1\);/);
    ok(await isInView('#source-pane .chosen', '#source-pane'));
    const [inlined, plain] = [await colourOf('#source-pane tr', 'leaf(1)'),
                              await colourOf('#source-pane tr', '+= 50;')];
    ok(inlined[3] > plain[3] && plain[3] > 0);
    await page.press('n');
    match(await text('#source-pane .chosen'), /^54 10.1% 101 sink \+= 50;/);
  },

  async 'Back and Forward restore the function and the view'() {
    await page.open('app.html');
    await click('#list-rows a', 'work');
    await page.run(() => { document.getElementById('source-pane').scrollTop = 333; });
    await click('#flame-boxes a', 'main');
    equal(await text('#flame-boxes a'), 'main');
    await travel(-1);
    equal([await heading(), await property('#source-pane', 'scrollTop')], ['work', 333]);
    ok(await property('#flame-unzoom', 'hidden'));
    await travel(-1);
    equal([await heading(), await page.run(() => location.hash)], ['leaf', '']);
    await travel(2);
    equal(await heading(), 'main');
  },

  async 'an unknown function is said to be unknown'() {
    await page.open('app.html', '#gone%zz');
    match(await text('#function-about'), /no function named gone%zz/);
    equal(await heading(), '');
  },

  async 'search finds names as they are displayed'() {
    await page.open('app.html');
    for (const query of ['Box<…>::put(int)', 'box<...>::', 'Box::put', 'Box<long>', '_ZN3Box', 'put box']) {
      equal(await search(query), 'Box<…>::put(int)', query);
    }
    await page.press('Enter');
    equal(await heading(), 'Box<long>::put(int)');
    match(await text('#function-about'), /No source: the build's debug info/);
    equal([await search('absent'), await text('#list-found')], ['', 'No match']);
  },

  async 'missing source has a cause and a cure'() {
    await page.open('bare.html');
    match(await text('#function-about'), /No source.*--binary/);
    await page.open('moved.html');
    match(await text('#function-about'), /app\.c:1.*not found.*--source_dir/);
  },

  async 'the keyboard reaches everything in a few steps'() {
    await page.open('app.html', '#work');
    let tabs = 0;
    for (; tabs < 25 && await page.run(() => document.activeElement.id) !== 'source-pane'; ++tabs) {
      await page.press('Tab');
    }
    ok(tabs < 25);
    await page.open('app.html');
    for (const key of ['/', 'ArrowDown', 'ArrowDown', 'Enter', 's']) await page.press(key);
    equal([await heading(), await page.run(() => document.activeElement.id)], ['work', 'source-pane']);
  },

  async 'hostile names and source stay text'() {
    for (const file of ['app.html', 'diff.html']) {
      await page.open(file);
      await search('onerror');
      await page.press('Enter');
      equal(await heading(), HOSTILE);
      await page.open(file, await page.run(() => location.hash));
      equal(await heading(), HOSTILE);
      await search('__proto__');
      await page.press('Enter');
      equal(await heading(), '__proto__');
      await page.open(file, '#leaf');
      match(await text('#source-pane'), /<\/script><!-- <img src=x onerror=alert\(2\)> \ufffd/);
      equal(await texts('img'), []);
    }
  },

  async 'contexts give callers their callees\' share, once in a recursion'() {
    await page.open('contexts.html', '#f');
    equal(await texts('#list-rows tr'), ['90.0% 90.0% 3 f', '10.0% 70.0% 1 main', '0.0% 30.0% g']);
    equal(await texts('#caller-pane tr'), ['60.0% main', '30.0% g', '20.0% f']);
  },

  async 'a comparison shows what got hotter and colder'() {
    await page.open('diff.html');
    equal((await texts('#list-rows tr')).slice(0, 3), [
      '+40.0% 10.0% 50.0% +40.0% leaf', '−35.0% 35.0% 0.0% −35.0% retired',
      '−20.0% 30.0% 10.0% −20.0% main']);
    match(await text('#source-pane .chosen'), /^2 \+40.0% 200 → 500 /);
    const [grown, shrunk] = [await colourOf('#flame-boxes a', 'work'),
                             await colourOf('#flame-boxes a', 'retired')];
    ok(grown[0] > grown[2] && shrunk[0] < shrunk[2]);
    await page.open('hashed.html');
    match((await texts('#list-rows tr'))[0], /^\+40.0% .* leaf$/);
  },

  async 'a narrow window needs no sideways scrolling'() {
    await page.resize(380, 700);
    await page.open('app.html');
    await click('#list-rows a', 'work');
    ok(await isInView('#function-about'));
    for (const pane of ['html', '#list-pane', '#source-pane']) {
      equal(await property(pane, 'scrollWidth'), await property(pane, 'clientWidth'), pane);
    }
    ok(await property('#list-rows .clip', 'clientWidth') > 180);
  },
};

async function main() {
  page = await Chromium.start();
  for (const [name, test] of Object.entries(tests)) {
    try {
      await test();
      equal(page.problems.splice(0), []);
      console.log(`ok: ${name}`);
    } catch (error) {
      console.log(`FAIL: ${name}\n${error.stack}`);
      process.exitCode = 1;
    }
  }
  await page.stop();
}

main();
