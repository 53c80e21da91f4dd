# Fills and sorts hashes of small strings and arrays, as a report's script does.
use strict;
use warnings;

for my $batch (1 .. $ARGV[0]) {
    my %records = map { ("key-$batch-$_" => [ "word " x ($_ % 30), $_ ]) } 1 .. 20000;
    my @keys = sort keys %records;
    die "lost a record" if @keys != 20000;
}
