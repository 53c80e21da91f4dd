<?php

// Walks this process's heap from its names, for `heapsoak explain`. PHP tells no sizes, so they are estimates.
declare(strict_types=1);

(static function (): void {
    $collected = gc_enabled();
    gc_disable();
    set_error_handler(static fn (): bool => true);
    /** @var array<string, array{int, int}> $paths the bytes and the objects at each */
    $paths = [];
    /** @var SplQueue<array{mixed, string, int}> $waiting */
    $waiting = new SplQueue();
    $seen = [];
    $budget = 2000000;

    $reach = static function (
        $value,
        string $from,
        string $step,
        int $depth
    ) use (
        &$paths,
        &$seen,
        &$budget,
        $waiting
    ): void {
        if (is_object($value) && isset($seen[spl_object_id($value)]) || --$budget < 0) {
            return;
        }
        $isRepeated = $step !== '[…]' && substr($from, -strlen($step) - 1) === "\t$step";
        $path = $isRepeated || $depth > 12 ? $from : "$from\t$step";
        $paths[$path] ??= [0, 0];
        $paths[$path][0] += is_string($value) ? 48 + strlen($value) : (is_array($value) ? 88 + 16 * count($value) : 32);
        ++$paths[$path][1];
        if (is_object($value)) {
            $seen[spl_object_id($value)] = true;
        }
        // An array can hold itself by reference, and has no identity by which to tell.
        if (is_object($value) || (is_array($value) && $depth < 24)) {
            $waiting[] = [$value, $path, $isRepeated ? $depth : $depth + 1];
        }
    };

    try {
        foreach ($GLOBALS as $name => $value) {
            if ($name !== 'GLOBALS') {
                $reach($value, '', "\$$name", 0);
            }
        }
        $defined = get_defined_functions()['user'];
        $functions = array_map(static fn (string $name) => new ReflectionFunction($name), $defined);
        foreach (get_declared_classes() as $name) {
            $class = new ReflectionClass($name);
            if (!$class->isUserDefined() || $class->isAnonymous()) {
                continue;
            }
            array_push($functions, ...$class->getMethods());
            foreach ($class->getStaticProperties() as $property => $value) {
                $reach($value, '', "$name::\$$property", 0);
            }
        }
        foreach ($functions as $function) {
            foreach ($function->getStaticVariables() as $name => $value) {
                $reach($value, '', "{$function->getName()}(): \$$name", 0);
            }
        }
        foreach (debug_backtrace(DEBUG_BACKTRACE_PROVIDE_OBJECT | DEBUG_BACKTRACE_IGNORE_ARGS) as $frame) {
            if (isset($frame['object']) && !(new ReflectionObject($frame['object']))->isAnonymous()) {
                $reach($frame['object'], '', get_class($frame['object']) . ': $this', 0);
            }
        }
    } catch (Throwable $unreadable) {
        // The names so far will do.
    }

    while (!$waiting->isEmpty()) {
        [$value, $path, $depth] = $waiting->shift();
        $members = $value instanceof Closure ? (new ReflectionFunction($value))->getStaticVariables() : (array) $value;
        $isMap = is_array($value) || $value instanceof stdClass || $value instanceof ArrayObject;
        foreach ($members as $key => $member) {
            // A property that no class declares was named as the program ran, and is the user's data.
            $isKey = $isMap || !$value instanceof Closure && strncmp((string) $key, "\0", 1) !== 0
                && !property_exists(get_class($value), (string) $key);
            $reach($member, $path, $isKey ? '[…]' : '->' . preg_replace('/^.*\0|\s/s', '', (string) $key), $depth);
        }
    }

    krsort($paths, SORT_STRING);
    $text = hrtime(true) / 1e9 . "\n";
    foreach (array_keys($paths) as $path) {
        [$bytes, $objects] = $paths[$path];
        $parent = substr($path, 0, (int) strrpos($path, "\t"));
        if ($parent !== '') {
            $paths[$parent][0] += $bytes;
        }
        $text .= $bytes >= 4096 ? "$bytes\t$objects$path\n" : '';
    }
    $file = getenv('HEAPSOAK_PROFILE_FOLDER') . '/' . getmypid() . '.holders';
    file_put_contents("$file.new", $text);
    rename("$file.new", $file);
    restore_error_handler();
    if ($collected) {
        gc_enable();
    }
})();
