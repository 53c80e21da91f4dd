#pragma once

#include "cli/command.hpp"
#include "cli/run_folder.hpp"
#include "record/run_record.hpp"

namespace heapsoak::cli {

// Where a run is stored: in --out, or in a history that --out then links to.
class Destination {
 public:
  // Throws if it could not be used, and creates nothing.
  Destination(const Arguments& arguments, bool serving);

  RunFolder open(const std::string& started_at) const;
  // Removes a run that never began, so that the same command can be given again.
  void withdraw(const RunFolder& folder, const RunRecord& run) const;
  // The folder of the run that is gone on with, or else empty.
  fs::path resumed() const { return resumes_ ? out_.value_or("") : ""; }

 private:
  bool resumes_;
  std::optional<std::string> out_;
  std::optional<fs::path> history_;
  std::optional<std::string> link_;
};

}  // namespace heapsoak::cli
