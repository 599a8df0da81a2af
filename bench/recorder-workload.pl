# Work for bench/recorder-wide.sh, in phases that run at very different speeds.
use strict;
my $seed = 1;
sub random { $seed = ($seed * 1103515245 + 12345) % 2147483648; $seed >> 8 }
sub fibonacci { my $n = shift; $n < 2 ? $n : fibonacci($n - 1) + fibonacci($n - 2) }

my @words = map { join '', map { chr(97 + random() % 26) } 0 .. 2 + random() % 6 } 1 .. 20000;
my %count;
$count{ $words[random() % @words] . random() % 5 }++ for 1 .. 60000;
my @sorted = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
my $text = join ' ', @sorted;
my $matches = () = $text =~ /\b(\w)\w*\1\d\b/g;
$text =~ s/([aeiou]+)(\d)/$2\U$1/g;
my $sum = 0;
$sum += length sprintf('%s:%05d', $_, $sum % 1000) for split ' ', $text;
print join(' ', $matches, $sum, fibonacci(23)), "\n";
