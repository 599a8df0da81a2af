# Turns a tool's --help into its man page. Variables: tool, version.

function roff(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  return "\\&" text
}

/^Example:/ { part = "example"; next }
/^Flags:/ { part = "flags"; next }
/^$/ { if (part == "example") part = "about"; next }
part == "example" { example = example roff(substr($0, 3)) "\n" }
part == "about" { about = about (about == "" ? "" : " ") $0 }
part == "flags" && /^  --/ { flags = flags ".TP\n.B " roff($1) "\n"; sub(/^  [^ ]+/, "") }
part == "flags" && /[^ ]/ { sub(/^ +/, ""); flags = flags roff($0) "\n" }

END {
  title = about
  sub(/\.( .*)?$/, "", title)
  print ".TH " toupper(tool) " 1 \"\" \"fdo-tools " version "\""
  print ".SH NAME\n" tool " \\- " tolower(substr(title, 1, 1)) substr(title, 2)
  printf ".SH SYNOPSIS\n.nf\n%s.fi\n", example
  print ".SH DESCRIPTION\n" roff(about)
  printf ".SH OPTIONS\n%s", flags
  print ".SH SEE ALSO\nThe manual, in the package's documentation directory."
}
