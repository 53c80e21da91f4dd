<?php

// Counts the visits to each page, in a database that outlasts the request.
declare(strict_types=1);

$visits = new PDO('sqlite::memory:', null, null, [PDO::ATTR_PERSISTENT => true]);
$visits->exec('CREATE TABLE IF NOT EXISTS visits (page TEXT PRIMARY KEY, count INTEGER)');
$count = $visits->prepare('INSERT INTO visits VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1');
$count->execute([$_SERVER['REQUEST_URI']]);
echo htmlspecialchars($_SERVER['REQUEST_URI']);
