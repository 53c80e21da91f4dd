#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace heapsoak::series {

// The rows of a file that are not judged. A verdict on the others is one on the file only if these are few.
class LeftOut {
 public:
  void add(std::size_t line, std::string_view text);
  std::size_t count() const { return count_; }
  // As "3 rows with no time, the first on line 7: '...'".
  std::string describe(std::string_view kind) const;
  void refuse_if_most(std::size_t kept, std::string_view advice) const;

 private:
  std::size_t count_ = 0;
  std::size_t first_line_ = 0;
  std::string first_;
};

}  // namespace heapsoak::series
