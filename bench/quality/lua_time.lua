-- Finds shortest paths in a generated road map and returns a report of them.
local state = 7
local function draw(limit)
  state = (state * 1103 + 12345) % 1048576
  return state // 16 % limit + 1
end
local Heap = {}
Heap.__index = Heap
function Heap:push(item)
  local items, at = self.items, #self.items + 1
  while at > 1 and self.before(item, items[at // 2]) do
    items[at] = items[at // 2]
    at = at // 2
  end
  items[at] = item
end
function Heap:pop()
  local items, at = self.items, 1
  local top, last = items[1], table.remove(items)
  while 2 * at <= #items do
    local child = 2 * at
    if child < #items and self.before(items[child + 1], items[child]) then child = child + 1 end
    if not self.before(items[child], last) then break end
    items[at] = items[child]
    at = child
  end
  if #items > 0 then items[at] = last end
  return top
end
local towns, report = {}, {}
for i = 1, 1500 do towns[i] = {name = 'town-' .. i, roads = {}} end
for _, town in ipairs(towns) do
  for k = 1, 4 do town.roads[k] = {to = draw(#towns), km = draw(90) / 4} end
end
for start = 1, 6 do
  local seen, lines = {}, {}
  local heap = setmetatable({items = {}, before = function(a, b) return a.km < b.km end}, Heap)
  heap:push({at = start, km = 0.0})
  while #heap.items > 0 do
    local step = heap:pop()
    local town = towns[step.at]
    if not seen[town.name] then
      seen[town.name] = step.km
      lines[#lines + 1] = string.format('%s:%d', town.name:upper(), math.floor(step.km))
      for _, road in ipairs(town.roads) do heap:push({at = road.to, km = step.km + road.km}) end
    end
  end
  table.sort(lines)
  report[start] = #table.concat(lines, ','):gsub('[1-5]:%d+', '')
end
return table.concat(report, ',')
