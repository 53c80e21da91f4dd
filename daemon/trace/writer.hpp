#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "trace/format.hpp"

namespace heapsoak::trace {

// Packs steps into chunks, and appends each to a file. A failed write throws an Error, and leaves a trace
// that is good up to the chunk before.
class Writer {
 public:
  // `name` is for messages.
  Writer(Descriptor file, std::string name, Origin origin);

  void add_slot(std::uint64_t slot) { columns_[slots_column].push_back(slot); }
  void add_size(std::uint64_t size) { columns_[sizes_column].push_back(size); }
  void add_other(std::uint64_t value) { columns_[others_column].push_back(value); }
  // After the step's values, and once the totals include it.
  void add_step(Step step) {
    steps_.push_back(step);
    if (steps_.size() >= chunk_steps_) [[unlikely]]
      flush();
  }

  void flush(Ending ending = Ending::none);

  Totals& totals() { return totals_; }
  const Totals& totals() const { return totals_; }
  std::uint64_t bytes_written() const { return bytes_written_; }

 private:
  void write(std::string_view bytes);

  Descriptor file_;
  std::string name_;
  std::vector<Step> steps_;
  std::array<std::vector<std::uint64_t>, column_count> columns_;  // but for the steps
  std::size_t chunk_steps_;
  Totals totals_;
  std::uint64_t bytes_written_ = 0;
};

}  // namespace heapsoak::trace
