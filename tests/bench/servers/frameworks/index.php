<?php

// A page for php-fpm that keeps KEPT_BYTES a second. Only a persistent connection outlasts a request.
declare(strict_types=1);

$audit = new PDO('sqlite::memory:', null, null, [PDO::ATTR_PERSISTENT => true]);
$audit->exec('CREATE TABLE IF NOT EXISTS audit (time REAL, text BLOB)');
$audit->exec('INSERT OR IGNORE INTO audit (rowid, time) VALUES (1, ' . microtime(true) . ')');
$totals = $audit->query('SELECT (SELECT time FROM audit WHERE rowid = 1), max(rowid) FROM audit');
[$start, $rows] = $totals->fetch(PDO::FETCH_NUM);
$totals->closeCursor();
for (; 200 * $rows < (float) getenv('KEPT_BYTES') * (microtime(true) - (float) $start); ++$rows) {
    $audit->exec('INSERT INTO audit (text) VALUES (zeroblob(180))');
}
$describe = static fn (int $row): array => ['key' => $_SERVER['REQUEST_URI'], 'row' => $row];
echo json_encode(array_map($describe, range(0, 49)));
