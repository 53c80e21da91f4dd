#pragma once

#include "base/files.hpp"
#include "record/bisection.hpp"

namespace heapsoak::bisect {

// Makes a copy of the soak in `source` the run of `folder`, in place of any other, with the bisection.
void adopt_run(const fs::path& source, const fs::path& folder, const Bisection& bisection);
void write_bisection(const fs::path& folder, const Bisection& bisection);
std::optional<Bisection> read_bisection(const fs::path& folder);

}  // namespace heapsoak::bisect
