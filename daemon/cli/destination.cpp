#include "cli/destination.hpp"

#include "cli/resume.hpp"
#include "store/run_history.hpp"
#include "store/run_reader.hpp"
#include "supervisor/process/output_log.hpp"

namespace heapsoak::cli {

Destination::Destination(const Arguments& arguments, bool serving)
    : resumes_(serving || arguments.has("--resume")), out_(arguments.text("--out")) {
  if (resumes_ && !serving) out_ = folder_to_resume(arguments);
  if (arguments.has("--history") && !arguments.has("--no-store") && !(resumes_ && holds_run(*out_))) {
    history_ = *arguments.text("--history");
    link_ = std::exchange(out_, std::nullopt);
    if (link_ && !fs::is_symlink(*link_)) RunFolder::check(link_, false);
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
  std::vector<std::string> logs;
  for (const ProcessRecord& process : run.processes)
    logs.push_back(log_name(process.workload, process.allocator, false));
  folder.remove_run(logs);
}

}  // namespace heapsoak::cli
