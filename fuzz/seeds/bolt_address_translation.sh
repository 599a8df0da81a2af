#!/bin/bash
# Writes seeds for fuzz_bolt_address_translation into the directory $1.
set -euo pipefail
mkdir -p "$1"
{
  printf '\5\0\0\0\76\0\0\0\1\0\0\0BOLT\0\0\0\0'
  # A function with an unmoved block and branch, a moved block and a second entry point.
  printf '\1\200\40HASHHASH\3\1\3\2\2\0HASHHASH\0\4\2\67HASHHASH\2\6'
  # Its cold fragment.
  printf '\1\100\0\6\1\1\0\0HASHHASH\1\0\0\0\0\0\0'
} >"$1/split_function"
printf '\5\0\0\0\2\0\0\0\1\0\0\0BOLT\0\0\0\0\0\0\0\0' >"$1/no_functions"
