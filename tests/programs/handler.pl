# Handles made-up requests. With "leak" each one refers to itself, and so is never freed.
use strict;
use warnings;

my $leaks = @ARGV && $ARGV[0] eq 'leak';
while (1) {
    for my $number (1 .. 20) {
        my $request = { id => $number, path => "/item/$number", headers => [ map { "h$_" } 1 .. 3 ] };
        $request->{self} = $request if $leaks;
    }
    select undef, undef, undef, 0.002;
}
