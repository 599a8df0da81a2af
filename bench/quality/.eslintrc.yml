# Duktape runs these, and it knows only ECMAScript 5.
rules:
  no-var: "off"
