// Indexes generated text: strings, regular expressions, objects, sorting, closures and JSON.
(function () {
  var seed = 1;
  function random(n) { seed = seed * 16807 % 2147483647; return seed % n; }
  function word() {
    var text = '';
    for (var i = 2 + random(3); i > 0; i--) text += String.fromCharCode(97 + random(7));
    return text;
  }
  function Entry(text) { this.text = text; this.lines = []; }
  Entry.prototype.add = function (line) { this.lines.push(line); };
  function distance(a, b) {
    var row = [], i, j;
    for (j = 0; j <= b.length; j++) row[j] = j;
    for (i = 1; i <= a.length; i++) {
      var corner = row[0]++;
      for (j = 1; j <= b.length; j++) {
        var next = Math.min(row[j] + 1, row[j - 1] + 1, corner + (a[i - 1] === b[j - 1] ? 0 : 1));
        corner = row[j];
        row[j] = next;
      }
    }
    return row[b.length];
  }
  var index = {}, sum = 0;
  for (var line = 0; line < 1500; line++) {
    var words = [];
    while (words.length < 8) words.push(word());
    words.join(' ').replace(/a+b/g, 'x').split(' ').forEach(function (text) {
      (index[text] || (index[text] = new Entry(text))).add(line);
    });
  }
  var entries = Object.keys(index).map(function (key) { return index[key]; });
  entries.sort(function (a, b) { return b.lines.length - a.lines.length || (a.text < b.text ? -1 : 1); });
  for (var i = 2; i < entries.length; i++) sum += distance(entries[i].text, entries[i >> 1].text);
  return sum + ' ' + JSON.parse(JSON.stringify(entries)).length;
})();
