#pragma once

#include "jobs/run_folder.hpp"
#include "record/run_record.hpp"

namespace heapsoak {

struct DestinationRequest {
  std::optional<std::string> out;
  std::optional<std::string> history;  // in which the run is to be stored
  bool resumes = false;
};

// Where a run is stored: in --out, or in a history that --out then links to.
class Destination {
 public:
  // Throws if it could not be used, and creates nothing.
  Destination(const DestinationRequest& request, bool serving);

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
  fs::path link_before_;
};

}  // namespace heapsoak
