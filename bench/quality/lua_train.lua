-- Indexes generated text: strings, patterns, tables, methods, sorting, closures and arithmetic.
local seed = 1
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n
end
local function word()
  local text = ''
  for _ = 1, 2 + random(4) do text = text .. string.char(97 + random(7)) end
  return text
end
local Entry = {}
Entry.__index = Entry
function Entry:add(line)
  self.lines[#self.lines + 1] = line
  self.weight = self.weight * 0.5 + line / 3
end
local function distance(a, b)
  local row = {}
  for j = 0, #b do row[j] = j end
  for i = 1, #a do
    local corner = row[0]
    row[0] = i
    for j = 1, #b do
      local cost = a:byte(i) == b:byte(j) and 0 or 1
      corner, row[j] = row[j], math.min(row[j] + 1, row[j - 1] + 1, corner + cost)
    end
  end
  return row[#b]
end
local index, entries, sum = {}, {}, 0
for line = 1, 3000 do
  local words = {}
  while #words < 8 do table.insert(words, word()) end
  for text in table.concat(words, ' '):gsub('a+b', 'x'):gmatch('%a+') do
    index[text] = index[text] or setmetatable({text = text, lines = {}, weight = 0}, Entry)
    index[text]:add(line)
  end
end
for _, entry in pairs(index) do entries[#entries + 1] = entry end
table.sort(entries, function(a, b)
  if #a.lines ~= #b.lines then return #a.lines > #b.lines end
  return a.text < b.text
end)
for i, entry in ipairs(entries) do
  sum = sum + distance(entry.text, entries[i // 2 + 1].text) + #('%s=%d'):format(entry.text, i)
end
return sum .. ' ' .. #entries
