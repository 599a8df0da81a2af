# Reads GCC's dumps of the true profile (*.profile) and of a sample profile (*.afdo), and prints the
# share of the executed `if`s whose likelier way the latter has right. The two inline differently,
# so an `if` is known by its location and its comparison, and all its copies add up.

FNR == 1 { is_final = side = FILENAME ~ /afdo$/ }

# The profile pass prints each function twice, and the final counts follow its symbols.
/^Symbol table:/ { is_final = 1 }
/^;;   basic block/ { key = "" }

/^  \[.*\] if \(/ && is_final {
  key = $1
  sub(/\]$/, "", key)
  key = key " " $(NF - 1) ($NF ~ /^[0-9-]/ ? $NF : "")
}

key != "" && /^;;.*(TRUE|FALSE)_VALUE/ {
  probability = /\[always/ ? 100 : match($0, /\[[0-9.]+%/) ? substr($0, RSTART + 1) + 0 : 0
  count = match($0, /count:[0-9]+/) && !/estimated locally/ ? substr($0, RSTART + 6) + 0 : 0
  # A branch with no count still has a guess.
  ways[side, key, /TRUE_VALUE/] += count + side * probability / 1e4
  if (!side) keys[key]
}

END {
  for (key in keys) {
    lean = ways[1, key, 1] - ways[1, key, 0]
    if (ways[1, key, 1] + ways[1, key, 0] == 0) continue
    runs = ways[0, key, 1] + ways[0, key, 0]
    all += runs
    if (lean * (ways[0, key, 1] - ways[0, key, 0]) > 0 || ways[0, key, 1] == ways[0, key, 0]) right += runs
  }
  printf "%.1f\n", 100 * right / all
}
