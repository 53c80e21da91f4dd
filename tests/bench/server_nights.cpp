// How often the gate is wrong about the memory of real servers under load. Redis and nginx have their nights
// at the same time, so that neither load gets through the same work twice. Usage: bench_server_nights
// [UNCHANGED_NIGHTS]
#include <future>

#include "base/error.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

struct Server {
  const char* name;
  const char* workload;
  // Writes the files that make it hold this share of its usual data. The config stays the same.
  void (*prepare)(const Sandbox& folder, int percent);
};

void prepare_redis(const Sandbox& folder, int percent) {
  folder.write("load.sh",
               fmt::format("exec redis-benchmark -p $1 -q -l -t set,get -n 50000 -P 16 -c 8 -r {} -d 8000\n",
                           66 * percent));
}

void prepare_nginx(const Sandbox& folder, int percent) {
  std::string pages;
  for (int page = 0; page < 50 * percent; ++page) pages += fmt::format("/{0} {0:04000};\n", page);
  folder.write("pages.conf", pages);
  folder.write("start.sh", R"(cat >nginx.conf <<END
daemon off; pid nginx.pid; worker_processes 1; events {}
http {
  access_log off; map_hash_max_size 65536; map_hash_bucket_size 256;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  map \$uri \$page { include pages.conf; }
  server { listen 127.0.0.1:$1; return 200 \$page; }
}
END
exec /usr/sbin/nginx -p . -e stderr -c nginx.conf
)");
}

constexpr std::array servers{
    Server{"Redis",
           "command: redis-server --port {port} --bind 127.0.0.1 --save ''\n    load: sh load.sh {port}",
           prepare_redis},
    Server{"nginx", "command: sh start.sh {port}\n    load: wrk -t 1 -c 16 -d 1h http://127.0.0.1:{port}/7",
           prepare_nginx}};

struct Nights {
  std::map<int, int> unchanged;  // by exit status
  int planted = 0;
  int caught = 0;
  int planted_passes = 0;
  std::vector<double> sizes;
  std::vector<double> factors;
  std::vector<double> allocations;
};

// After each two unchanged nights comes one with more data, which fails and so is no baseline.
void run_history(const Server& server, const std::string& allocator, int count, Nights& nights) {
  const Sandbox folder;
  folder.write("soak.yaml", fmt::format("allocators: [{}]\nworkloads:\n  - name: server\n    {}\n", allocator,
                                        server.workload));
  const auto night = [&](int percent) {
    server.prepare(folder, percent);
    return heapsoak_in(folder, "run soak.yaml --duration 8s --history h --listen off");
  };
  if (night(100).status != 0) heapsoak_in(folder, "accept h");
  for (int index = 1; index <= count; ++index) {
    const SoakOutcome same = night(100);
    ++nights.unchanged[same.status];
    nights.sizes.push_back(same.cell("server", allocator)["resident_bytes"]);
    nights.allocations.push_back(same.cell("server", allocator)["allocations"]);
    if (same.status != 0) fmt::print("{}", same.out);
    if (index % 2 != 0) continue;
    const SoakOutcome larger = night(135);
    const Json& cell = larger.cell("server", allocator);
    const bool is_caught = larger.status == 1 && std::ranges::count(kinds(cell), "regression") > 0;
    const Json& resident = cell["baseline"]["resident_bytes"];
    nights.factors.push_back(resident["value"].get<double>() / resident["baseline"].get<double>());
    ++nights.planted;
    nights.caught += is_caught ? 1 : 0;
    nights.planted_passes += larger.status == 0 ? 1 : 0;
    if (!is_caught) fmt::print("{}", larger.out);
  }
}

bool is_gated(const Server& server, int count) {
  Nights nights;
  for (const char* allocator : {"glibc", "jemalloc"}) run_history(server, allocator, count / 2, nights);
  fmt::print("{} holds {} to {}, and makes {} to {} allocations a night.\n", server.name,
             format_bytes(std::ranges::min(nights.sizes)), format_bytes(std::ranges::max(nights.sizes)),
             format_number(std::ranges::min(nights.allocations)),
             format_number(std::ranges::max(nights.allocations)));
  fmt::print("  Of {} unchanged nights {} failed (limit 1 in 40), and {} were inconclusive.\n", count,
             nights.unchanged[1], nights.unchanged[3]);
  fmt::print(
      "  {:.2f} to {:.2f} times the memory was caught on {} of {} nights (limit 19 in 20), and passed on "
      "{}.\n",
      std::ranges::min(nights.factors), std::ranges::max(nights.factors), nights.caught, nights.planted,
      nights.planted_passes);
  return 40 * (nights.unchanged[1] + nights.unchanged[2]) <= count &&
         20 * nights.caught >= 19 * nights.planted;
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  using namespace heapsoak::test;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const int nights = count > 1 ? std::stoi(arguments[1]) : 40;
  if (nights < 4) heapsoak::fail("give at least 4 nights");
  auto first = std::async(std::launch::async, is_gated, servers[0], nights);
  const bool second = is_gated(servers[1], nights);
  return first.get() && second ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
