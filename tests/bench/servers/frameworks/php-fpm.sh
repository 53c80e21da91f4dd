#!/bin/sh
# Usage: php-fpm.sh PORT, in a folder where it may write.
printf '[global]\nerror_log = /dev/stderr\n[www]\nlisten = 127.0.0.1:%s\npm = static\npm.max_children = 1\nclear_env = no\n' "$1" >"fpm-$1.conf"
exec "$(find /usr/sbin -name 'php-fpm*' | head -n 1)" --nodaemonize --allow-to-run-as-root --fpm-config "fpm-$1.conf"
