#include "watcher/service.hpp"

#include "base/error.hpp"
#include "watcher/invocations.hpp"

namespace heapsoak {
namespace {

constexpr Duration longest_setup = std::chrono::minutes(30);

}  // namespace

Service::Service(CommandPlan plan, Role role, std::string title, std::unique_ptr<Berth> berth,
                 const Places& places, std::vector<std::string> secrets)
    : plan_(std::move(plan)),
      role_(role),
      title_(std::move(title)),
      berth_(std::move(berth)),
      free_ports_(places.ports()),
      output_(std::move(secrets)) {}

void Service::fail_with(const std::string& what_happened) {
  fault_ = {EndKind::deserted, fmt::format("{} {}", title_, what_happened), output_.take()};
}

void Service::start() {
  if (role_ == Role::stays) check_.emplace(plan_, free_ports_);
  Invocation invocation = role_ == Role::stays ? unmeasured_invocation(plan_)
                                               : plain_invocation(plan_, plan_.words.front(), plan_.words);
  if (berth_) invocation.container = &berth_->container();
  process_.emplace(invocation, KeptProcess::Output::captured);
  descendants_.emplace(process_->keeper());
  started_at_ = monotonic_now();
}

void Service::look_after_process() {
  const std::string printed = process_->collect();
  output_.append(printed);
  const Duration age = monotonic_now() - started_at_;
  const std::optional<int> first = process_->first_status();
  if (role_ == Role::ends) {
    is_ready_ = first == 0;
    if (is_ready_) process_.reset();
    if (first && !is_ready_) fail_with(describe_exit(*first));
    if (!first && age > longest_setup)
      fail_with("had not ended after " + format_seconds(to_seconds(longest_setup)));
    return;
  }
  // One that goes into the background lives on in its descendants.
  if (const std::optional<int> status = first == 0 ? process_->last_status() : first)
    return fail_with(
        fmt::format("{} {}", describe_exit(*status),
                    is_ready_ ? "after " + format_seconds(to_seconds(age)) : "before it was ready"));
  if (is_ready_) return;
  check_->read_output(printed);
  is_ready_ = check_->passes();
  if (!is_ready_ && age >= plan_.ready.timeout)
    fail_with(fmt::format("was not ready after {}: {}", format_seconds(to_seconds(plan_.ready.timeout)),
                          check_->last_failure()));
}

void Service::tend() try {
  if (process_ && fault_) process_->collect();
  if (fault_ || (berth_ && !berth_->tend())) return;
  if (!process_ && !is_ready_) start();
  if (process_) look_after_process();
} catch (const Error& error) {
  fail_with(fmt::format("could not start: {}", error.what()));
}

bool Service::stop() {
  if (process_) {
    if (!stopping_) stopping_.emplace(*process_, role_ == Role::stays ? plan_.stop : load_stop_rule);
    process_->collect();
    stopping_->tend();
    if (!process_->last_status() && !stopping_->is_overdue()) return false;
    process_.reset();
  }
  return !berth_ || berth_->close();
}

std::vector<ProcessStat> Service::processes() {
  std::vector<ProcessStat> all = process_ ? descendants_->find() : std::vector<ProcessStat>();
  for (const pid_t relay : berth_ ? berth_->relays() : std::vector<pid_t>()) all.push_back({.pid = relay});
  return all;
}

}  // namespace heapsoak
