#include "watcher/loaded_onlooker.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "base/cpu_time.hpp"
#include "config/files/find_process.hpp"

namespace heapsoak {
namespace {

CommandPlan marked_as_load(CommandPlan command) {
  command.env[load_variable] = "1";
  return command;
}

std::vector<std::vector<std::string>> network_table_of(pid_t pid, const char* name) {
  std::vector<std::vector<std::string>> rows;
  std::ifstream file(fmt::format("/proc/{}/net/{}", pid, name));
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::istringstream words(line);
    rows.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
  }
  return rows;
}

// The kernel lists only heapsoak's own network for the asking, and a container has another.
Sockets sockets_around(pid_t pid) {
  const auto port_in = [](const std::string& address) {
    return static_cast<int>(std::strtol(&address[address.find(':') + 1], nullptr, 16));
  };
  Sockets sockets;
  for (const char* name : {"tcp", "tcp6", "udp", "udp6"}) {
    for (const std::vector<std::string>& row : network_table_of(pid, name)) {
      if (row.size() > 9)
        (*name == 't' ? sockets.tcp : sockets.udp)
            .push_back({row[3] == "0A", port_in(row[1]), port_in(row[2]),
                        std::strtoull(row[9].c_str(), nullptr, 10)});
    }
  }
  return sockets;
}

bool has_own_network(pid_t pid) {
  std::error_code refused;
  const fs::path own = fs::read_symlink("/proc/self/ns/net", refused);
  return fs::read_symlink(fmt::format("/proc/{}/ns/net", pid), refused) != own && !refused;
}

}  // namespace

LoadedOnlooker::LoadedOnlooker(const ProcessPlan& plan, Duration answer_timeout)
    : Onlooker(plan),
      answer_timeout_(answer_timeout),
      load_(marked_as_load(plan.loaded), 0),
      reach_(plan.loaded, 0) {
  if (!Onlooker::end()) check_reach();
}

std::vector<int> LoadedOnlooker::descriptors() const {
  std::vector<int> all = Onlooker::descriptors();
  std::ranges::copy(load_.descriptors(), std::back_inserter(all));
  return all;
}

Duration LoadedOnlooker::cpu_time() const {
  Duration sum{};
  for (const ProcessStat& process : members()) {
    sum += Duration(std::chrono::seconds(process.reaped_cpu_ticks)) / ::sysconf(_SC_CLK_TCK);
    sum += cpu_time_of(process.pid).value_or(Duration{});
  }
  return sum;
}

void LoadedOnlooker::check_reach() {
  const Duration age = std::chrono::milliseconds(Onlooker::age_ms());
  if (!reach_.wants_look(age)) return;
  const pid_t first = members().front().pid;
  const bool is_apart = has_own_network(first);
  LoadReach::Look look{.time = age,
                       .cpu = cpu_time(),
                       .sockets = is_apart ? sockets_around(first) : list_sockets(),
                       .program = openings_of(members(), is_apart ? first : 0),
                       .load = openings_of(load_.processes())};
  reach_.add(look);
}

void LoadedOnlooker::check_progress() {
  const Duration age = std::chrono::milliseconds(age_ms());
  if (age - progress_.last_look() < ProgressRecord::interval) return;
  progress_.add({age, cpu_time()}, [&] { return load_.silence(); });
  if (progress_.unanswered() >= answer_timeout_)
    end_with({EndKind::hang, fmt::format("left its load without an answer for {}",
                                         format_seconds(to_seconds(answer_timeout_)))});
}

void LoadedOnlooker::tend() {
  Onlooker::tend();
  if (end() || is_stopping_) return;
  load_.tend();
  check_progress();
  check_reach();
}

bool LoadedOnlooker::stop() {
  is_stopping_ = true;
  return load_.stop();
}

WatchNews LoadedOnlooker::news(bool is_last) {
  WatchNews news = Onlooker::news(is_last);
  load_.describe(news.program);
  reach_.describe(news.program);
  news.program.stalled_ms = progress_.stall() / std::chrono::milliseconds(1);
  return news;
}

}  // namespace heapsoak
