#!/bin/sh
# PostgreSQL under pgbench, with its data beside this file. Usage: postgresql.sh make|serve|ready|load [PORT]
# shellcheck disable=SC2086
cd "${0%/*}" || exit
PATH=$(echo /usr/lib/postgresql/*/bin | tr ' ' :):$PATH
# It refuses to run as root.
if [ "$(id -u)" = 0 ]; then as='setpriv --reuid=nobody --regid=nogroup --clear-groups'; fi
server='postgres -D data/cluster -c unix_socket_directories= -c listen_addresses=127.0.0.1 -c fsync=off'
case $1 in
  make) chmod a+x . && mkdir -m 777 data && exec $as initdb --no-sync -A trust -U soak data/cluster ;;
  serve) exec $as $server -p "$2" ;;
  ready) exec pg_isready -h 127.0.0.1 -p "$2" -U soak -d postgres ;;
  load) export PGHOST=127.0.0.1 PGPORT=$2 PGUSER=soak PGDATABASE=postgres
        pgbench -i -q && exec pgbench -c 4 -R 500 -T 86400 ;;
esac
