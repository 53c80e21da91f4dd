<?php

// A page for php-fpm that keeps KEPT_BYTES a second. Only a persistent connection outlasts a request.
declare(strict_types=1);

$audit = new PDO('sqlite::memory:', null, null, [PDO::ATTR_PERSISTENT => true]);
$audit->exec('CREATE TABLE IF NOT EXISTS audit (time REAL, text BLOB); INSERT OR IGNORE INTO audit (rowid, time) VALUES (1, ' . microtime(true) . ')');
[$start, $rows] = $audit->query('SELECT (SELECT time FROM audit WHERE rowid = 1), max(rowid) FROM audit')->fetch(PDO::FETCH_NUM);
for (; 200 * $rows < (float) getenv('KEPT_BYTES') * (microtime(true) - (float) $start); ++$rows) {
    $audit->exec('INSERT INTO audit (text) VALUES (zeroblob(180))');
}
echo json_encode(array_map(static fn (int $row): array => ['key' => $_SERVER['REQUEST_URI'], 'row' => $row], range(0, 49)));
