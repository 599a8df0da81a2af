# Turns `readelf -SW OBJECT...` into a linker script that puts a random gap before each function,
# and a larger one before each group of them. The groups are GNU ld's. Takes -v seed=NUMBER.
match($0, / \.text\.[^ ]+/) {
  name = substr($0, RSTART + 1, RLENGTH - 1)
  if (seen[name]++) next
  group = name ~ /^\.text\.(unlikely|split)/ ? 1 : name ~ /^\.text\.(startup|exit)/ ? 2 : \
          name ~ /^\.text\.hot/ ? 3 : 4
  member[group, ++size[group]] = name
}

END {
  srand(seed)
  print "SECTIONS { .placed : {"
  for (group = 1; group <= 4; group++) {
    printf ". += %d;\n", 16 * int(rand() * 256)
    for (i = 1; i <= size[group]; i++) {
      printf ". += %d; *(\"%s\")\n", 16 * int(rand() * 4), member[group, i]
    }
  }
  print "} } INSERT BEFORE .text;"
}
