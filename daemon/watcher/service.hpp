#pragma once

#include "watcher/berth.hpp"
#include "watcher/ready_check.hpp"
#include "watcher/stopping.hpp"

namespace heapsoak {

// A program that a workload needs beside it, or its `setup`. It is not measured.
class Service {
 public:
  enum class Role { stays, ends };

  // `plan` has its placeholders filled in, and `berth` is null unless it has an image. `title` is such as
  // "its service cache".
  Service(CommandPlan plan, Role role, std::string title, std::unique_ptr<Berth> berth, const Places& places,
          std::vector<std::string> secrets);

  std::vector<int> descriptors() const { return process_ ? process_->descriptors() : std::vector<int>{}; }
  void tend();
  // In place of `tend`, until it gives true.
  bool stop();

  const std::string& title() const { return title_; }
  // One that ends is ready when it has.
  bool is_ready() const { return is_ready_; }
  // Its cause is a clause such as "its service cache exited with status 1".
  const std::optional<ProcessEnd>& fault() const { return fault_; }
  // With its relays.
  std::vector<ProcessStat> processes();

 private:
  void start();
  void look_after_process();
  void fail_with(const std::string& what_happened);

  CommandPlan plan_;
  Role role_;
  std::string title_;
  std::unique_ptr<Berth> berth_;
  std::vector<int> free_ports_;
  std::optional<ReadyCheck> check_;
  std::optional<KeptProcess> process_;
  std::optional<Descendants> descendants_;
  std::optional<Stopping> stopping_;
  MaskedTail output_;
  Duration started_at_{};
  bool is_ready_ = false;
  std::optional<ProcessEnd> fault_;
};

}  // namespace heapsoak
