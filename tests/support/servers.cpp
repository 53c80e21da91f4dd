#include "support/servers.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace heapsoak::test {

std::string postgresql(const Sandbox& folder) {
  // It refuses to run as root.
  const std::string script = folder.write("postgresql.sh", R"sh(cd "${0%/*}"
PATH=$(echo /usr/lib/postgresql/*/bin | tr ' ' :):$PATH
if [ "$(id -u)" = 0 ]; then as='setpriv --reuid=nobody --regid=nogroup --clear-groups'; fi
server='postgres -D data/cluster -c unix_socket_directories= -c listen_addresses=127.0.0.1 -c fsync=off'
case $1 in
  make) chmod a+x . && mkdir -m 777 data && exec $as initdb --no-sync -A trust -U soak data/cluster ;;
  serve) exec $as $server -p "$2" ;;
  ready) exec pg_isready -h 127.0.0.1 -p "$2" -U soak -d postgres ;;
  load) export PGHOST=127.0.0.1 PGPORT=$2 PGUSER=soak PGDATABASE=postgres
        pgbench -i -q && exec pgbench -c 4 -R 500 -T 86400 ;;
esac
)sh");
  if (const Outcome made = run_program({"sh", script, "make"}); made.status != 0)
    fail("initdb: {}", made.err);
  return fmt::format(
      "  - {{name: postgresql, command: [sh, '{0}', serve, '{{port}}'], load: [sh, '{0}', load, '{{port}}'], "
      "ready: {{command: [sh, '{0}', ready, '{{port}}']}}, stop: {{signal: INT}}}}\n",
      script);
}

}  // namespace heapsoak::test
