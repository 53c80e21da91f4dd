#include "jobs/destination.hpp"

#include "base/error.hpp"
#include "store/run_history.hpp"
#include "store/run_reader.hpp"
#include "supervisor/process/output_log.hpp"

namespace heapsoak {

Destination::Destination(const DestinationRequest& request, bool serving)
    : resumes_(serving || request.resumes), out_(request.out) {
  if (resumes_ && !serving && !out_) {
    const fs::path latest = fs::path(request.history.value_or("heapsoak-runs")) / "latest";
    if (!holds_run(latest)) fail("--resume: {} holds no run; name its folder with --out", latest.string());
    // Another run may move the link.
    out_ = fs::canonical(latest);
  }
  if (request.history && !(resumes_ && holds_run(*out_))) {
    history_ = *request.history;
    link_ = std::exchange(out_, std::nullopt);
    if (link_ && fs::is_symlink(*link_)) link_before_ = fs::read_symlink(*link_);
    if (link_ && link_before_.empty()) RunFolder::check(link_, false);
  }
  RunFolder::check(out_, resumes_);
}

RunFolder Destination::open(const std::string& started_at) const {
  if (!history_) return {out_, resumes_, started_at};
  RunFolder folder(out_, resumes_, started_at, *history_);
  gate::RunHistory::mark_as_history(*history_);
  if (link_) folder.link_from(*link_);
  return folder;
}

void Destination::withdraw(const RunFolder& folder, const RunRecord& run) const {
  std::error_code ignored;
  if (link_) fs::remove(*link_, ignored);
  if (!link_before_.empty()) fs::create_directory_symlink(link_before_, *link_, ignored);
  std::vector<std::string> logs;
  for (const ProcessRecord& process : run.processes)
    logs.push_back(log_name(process.workload, process.allocator, false));
  folder.remove_run(logs);
}

}  // namespace heapsoak
