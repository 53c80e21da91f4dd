<?php

// Makes cycles, which PHP collects seldom. Usage: php service.php healthy|objects|extension
declare(strict_types=1);

$audit = new class {
    public array $entries = [];
};
for ($turn = 0;; ++$turn) {
    $cycle = new stdClass();
    $cycle->self = $cycle;
    $cycle->text = str_repeat('c', 500);
    if ($argv[1] === 'objects') {
        $audit->entries["token-$turn"] = str_repeat('k', 1500);
    }
    if ($argv[1] === 'extension') {
        ($rows ??= new PDO('sqlite::memory:'))->exec("CREATE TABLE t$turn (a)");
    }
    usleep(2000);
}
