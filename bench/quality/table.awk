# Prints the table of speed-ups from lines of "HALF PROGRAM COMPILER VARIANT PLACEMENT SECONDS",
# where each line's time is relative to the others that ran with it. Takes -v variants="A B...".
#
# A placement's value is the mean logarithm of its times. A cell's interval comes from the spread
# of those values, in the cell and in the plain build.

function student(degrees) { return 1.96 + 2.4 / degrees + 3 / degrees ^ 2 }

# Sets mean[cell] and variance[cell], which is that of the mean.
function summarise(cell,   p, n, x, sum, squares) {
  for (p = 0; (cell, p) in runs; p++) {
    x = logs[cell, p] / runs[cell, p]
    n++; sum += x; squares += x * x
  }
  mean[cell] = sum / n
  variance[cell] = n > 1 ? (squares - sum * sum / n) / (n - 1) / n : 0
  degrees = n > 1 ? 2 * (n - 1) : 1
}

function show(gain, spread) {
  return sprintf("%.3f ±%.3f", exp(gain), exp(gain) * student(degrees) * sqrt(spread))
}

function print_program(row, group,   v, cell, plain, text, gain, spread) {
  summarise(plain = row SUBSEP "plain")
  for (v = 1; v <= columns; v++) {
    cell = row SUBSEP column[v]
    if (!((cell, 0) in runs)) { text = text " |"; continue }
    summarise(cell)
    gain = mean[plain] - mean[cell]
    spread = variance[plain] + variance[cell]
    gains[group, v] += gain; spreads[group, v] += spread; members[group, v]++
    text = text " " show(gain, spread) " |"
  }
  print "| " title[row] " |" text
}

# The share is that of instrumentation's gain which the variant keeps.
function print_mean(group,   v, n, text, best) {
  for (v = 1; v <= columns; v++) {
    if (column[v] == "instrumented" && members[group, v] == size[group]) {
      best = exp(gains[group, v] / size[group]) - 1
    }
  }
  for (v = 1; v <= columns; v++) {
    if ((n = members[group, v]) != size[group]) { text = text " |"; continue }
    text = text " " show(gains[group, v] / n, spreads[group, v] / n / n)
    if (best > 0 && column[v] !~ /^(instrumented|control|train)$/) {
      text = text sprintf(" (%.0f%%)", 100 * (exp(gains[group, v] / n) - 1) / best)
    }
    text = text " |"
  }
  print "| " title[group] " |" text
}

{
  group = $3 SUBSEP $1
  row = group SUBSEP $2
  if (!(group in title)) { groups[++group_count] = group; title[group] = "**" $1 " mean** | " $3 }
  if (!(row in title)) { rows[group, ++size[group]] = row; title[row] = $2 " | " $3 }
  logs[row, $4, $5] += log($6)
  runs[row, $4, $5]++
  timed[$4]
}

END {
  count = split(variants, wanted)
  header = "| Program | Compiler |"; rule = "|---|---|"
  for (v = 1; v <= count; v++) {
    if (!(wanted[v] in timed) || wanted[v] == "plain") continue
    column[++columns] = wanted[v]
    header = header " " wanted[v] " |"; rule = rule "---|"
  }
  print header; print rule
  for (g = 1; g <= group_count; g++) {
    for (r = 1; r <= size[groups[g]]; r++) print_program(rows[groups[g], r], groups[g])
    print_mean(groups[g])
  }
}
