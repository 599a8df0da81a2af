// Finds shortest paths in a generated road map and prints a report of them.
(function () {
  var state = 7;
  function next(limit) { state = (state * 1103 + 12345) & 0xfffff; return (state >> 4) % limit; }
  function Heap(before) { this.items = []; this.before = before; }
  Heap.prototype.push = function (item) {
    var items = this.items, at = items.length;
    for (; at > 0 && this.before(item, items[at - 1 >> 1]); at = at - 1 >> 1) items[at] = items[at - 1 >> 1];
    items[at] = item;
  };
  Heap.prototype.pop = function () {
    var items = this.items, top = items[0], last = items.pop(), at = 0, child;
    while ((child = 2 * at + 1) < items.length) {
      if (child + 1 < items.length && this.before(items[child + 1], items[child])) child++;
      if (!this.before(items[child], last)) break;
      items[at] = items[child];
      at = child;
    }
    if (items.length) items[at] = last;
    return top;
  };
  var towns = [], report = [];
  for (var i = 0; i < 900; i++) towns.push({name: 'town-' + i.toString(36), roads: []});
  towns.forEach(function (town) {
    for (var k = 0; k < 4; k++) town.roads.push({to: next(towns.length), km: 1 + next(90)});
  });
  for (var start = 0; start < 4; start++) {
    var seen = {}, heap = new Heap(function (a, b) { return a.km < b.km; });
    heap.push({at: start, km: 0});
    while (heap.items.length) {
      var step = heap.pop(), town = towns[step.at];
      if (town.name in seen) continue;
      seen[town.name] = step.km;
      town.roads.forEach(function (road) { heap.push({at: road.to, km: step.km + road.km}); });
    }
    report.push(JSON.stringify(seen).match(/[a-f]":\d+/g).sort().join('').toUpperCase().length);
  }
  return report.join(',');
})();
