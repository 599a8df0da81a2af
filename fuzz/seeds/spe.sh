#!/bin/bash
# Writes seeds for fuzz_spe into DIR.
set -euo pipefail
branch='\xb0\x10\x10\0\0\0\0\0\x80\x65\x07\0\0\0\x4a\x01\x52\x42\0\x98\x11\0\xb1\x14\x10\0\0\0\0\0\x80'
printf '%b' "$branch" '\xb4\0\x10\0\0\0\0\0\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x71\x09\0\0\0\0\0\0\0' >"$1/branch"
printf '%b' '\xb0\x20\x10\0\0\0\0\0\x80\x49\0\x42\x02\x21\xb2\0\0\0\0\0\0\0\0\x43\0\x01' "$branch" >"$1/load"
