#!/bin/bash
# sample_merger, and the fleet recipe on top of it, give the profile of one direct conversion.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need parallel

"${gcc[@]}" "$known" "$known_main" -o app
strip app -o deployed
mkdir 'the runs'
for run in 1 2 3 4 5; do
  record app
  mv app.data "the runs/$run.data"
done
convert --binary=app --profile='the runs'
expect_known_counts out.prof 5
mv out.prof direct.prof

for run in 1 2 3 4 5; do
  sample_merger --binary=deployed --profile="the runs/$run.data" --output_file=added.txt
done
convert --binary=app --profile=added.txt
cmp out.prof direct.prof
sample_merger --binary=deployed --profile='the runs/1.data' --output_file=added.txt --once
convert --binary=app --profile=added.txt
cmp out.prof direct.prof

# Jobs that add to one file at once lose nothing.
parallel -j5 -q sample_merger --binary=deployed --out=shared.txt ::: 'the runs'/*
convert --binary=app --profile=shared.txt
cmp out.prof direct.prof

"${gcc[@]}" -DROUNDS=4 "$known" "$known_main" -o other
expect_refusal 'different builds cannot mix' \
  create_llvm_prof --binary=other --profile=added.txt --out=out.prof
record other
cp added.txt before.txt
expect_refusal 'different builds cannot mix' \
  sample_merger --binary=other --profile=other.data --output_file=added.txt
cmp added.txt before.txt

# The stand-in for ssh runs the command here. Its first transfer breaks off halfway.
cat >fake-ssh <<'SCRIPT'
#!/bin/bash
if [[ $3 == *sample_merger* ]] && echo >>reductions && mkdir broke 2>/dev/null; then bash -c "$3" | head -n 9; exit 255; fi
exec bash -c "$3"
SCRIPT
chmod +x fake-ssh
export PARALLEL_SSH=$PWD/fake-ssh FAN_IN=2 PARALLEL_HOME=$PWD
cp 'the runs/2.data' copy.data
printf '%s\n' 'the runs'/[123].data 'web1:the runs/4.data' 'web2:the runs/5.data' copy.data >list

mv 'the runs/3.data' away
expect_refusal 'some recordings failed' "$source_dir/scripts/fleet.sh" deployed fleet.txt work <list
[[ -d broke && ! -e fleet.txt ]] || fail 'a failed run left a result'
mv away 'the runs/3.data'
for _ in 1 2; do
  "$source_dir/scripts/fleet.sh" deployed fleet.txt work <list
  convert --binary=app --profile=fleet.txt
  cmp out.prof direct.prof
done
create_gcov --binary=app --profile='the runs' --gcov=direct.afdo
create_gcov --binary=app --profile=fleet.txt --gcov=fleet.afdo
cmp direct.afdo fleet.afdo

# A path that was recorded to again is reduced again, here or there, and no other is. The new
# recordings join the sum even though a group of two could pair them with old ones.
: >reductions
record app
mv app.data 'the runs/1.data'
record app
cat app.data >'the runs/4.data'
rm 'the runs/5.data'
"$source_dir/scripts/fleet.sh" deployed fleet.txt work <list
expect_equal "$(wc -l <reductions)" 1 'reductions on other machines'
convert --binary=app --profile=fleet.txt
expect_known_counts out.prof 7
record app
mv app.data 'the runs/5.data'
expect_refusal 'some recordings failed' "$source_dir/scripts/fleet.sh" other no.txt work <<<copy.data

# Names are text, settings of parallel change nothing, and files of the user's stay.
odd="{} {= mkdir q(ran) =} it's & \$(mkdir ran)"
mkdir -p "$odd/merged"
cp deployed "$odd/app"
cp 'the runs/3.data' "$odd/3.data"
touch "$odd/merged/mine"
printf '\xef\xbb\xbf%s\r\n' 'the runs'/[124].data "web1:$odd/3.data" 'the runs/5.data' >"$odd/list"
PARALLEL='--tag -N2 --colsep=/' "$source_dir/scripts/fleet.sh" "$odd/app" odd.txt "$odd" <"$odd/list"
convert --binary=app --profile=odd.txt
cmp out.prof direct.prof
[[ ! -e ran && -e $odd/merged/mine && -s $odd/list ]] || fail 'a name was run, or a file was lost'
PARALLEL=--dry-run expect_refusal PARALLEL "$source_dir/scripts/fleet.sh" deployed no.txt work <list
# shellcheck disable=SC2016
for fan_in in 1 'x[$(mkdir ran)]'; do
  FAN_IN=$fan_in expect_refusal FAN_IN "$source_dir/scripts/fleet.sh" deployed no.txt work <list
done
[[ ! -e ran && ! -e no.txt ]] || fail 'a refused run left something'
