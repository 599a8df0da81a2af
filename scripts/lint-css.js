// Checks style sheets against the grammar of CSS. Usage: node scripts/lint-css.js FILE...
'use strict';
const css = require('css-tree');
const fs = require('fs');

for (const file of process.argv.slice(2)) {
  const complain = (line, message) => {
    console.error(`${file}:${line}: ${message}`);
    process.exitCode = 1;
  };
  const text = fs.readFileSync(file, 'utf8');
  const onParseError = error => complain(error.line, error.message);
  const sheet = css.parse(text, {positions: true, onParseError});
  css.walk(sheet, {visit: 'Declaration', enter({property, value, loc}) {
    if (property.startsWith('--')) return;
    // A value with variables has no type until the page is drawn.
    const variables = css.generate(value).match(/(?<=var\()--[\w-]+/g) || [];
    const error = variables.length ? css.lexer.checkPropertyName(property)
                                   : css.lexer.matchProperty(property, value).error;
    if (error) complain(loc.start.line, error.message);
    for (const name of variables) {
      if (!text.includes(`${name}:`)) complain(loc.start.line, `${name} is not defined`);
    }
  }});
}
