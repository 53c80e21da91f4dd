#include "supervisor/prepare/inputs.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/protocol.hpp"
#include "base/random.hpp"

namespace heapsoak {

std::vector<fs::path> order_inputs(const WorkloadPlan& workload, std::uint64_t seed) {
  std::vector<fs::path> files = workload.input_files;
  Random(seed).shuffle(files);
  return files;
}

Descriptor pack_inputs(const WorkloadPlan& workload, std::uint64_t seed) {
  if (workload.input_files.empty()) return {};
  return pack_in_order(order_inputs(workload, seed), workload);
}

Descriptor pack_in_order(const std::vector<fs::path>& files, const WorkloadPlan& workload) {
  Descriptor packed = make_memory_file("heapsoak-inputs");
  std::vector<std::uint64_t> index{files.size()};
  std::uint64_t offset = sizeof(std::uint64_t) + files.size() * sizeof(protocol::InputSpan);
  for (const fs::path& file : files) {
    // Aligned as malloc's blocks are, since that is what a fuzz target is used to.
    offset = (offset + 15) / 16 * 16;
    const Descriptor source(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    ::lseek(packed.get(), static_cast<off_t>(offset), SEEK_SET);
    std::uint64_t size = 0;
    for (ssize_t moved = 1; moved != 0; size += moved) {
      moved = source ? ::sendfile(packed.get(), source.get(), nullptr, gib) : -1;
      if (moved < 0) fail_errno("{}: inputs: cannot read {}", workload.inputs_where, file.string());
    }
    index.insert(index.end(), {offset, size});
    offset += size;
  }
  ::lseek(packed.get(), 0, SEEK_SET);
  // The spare bytes keep an empty last input, and a read just past the last one, inside the file.
  if (!write_all(packed.get(),
                 {reinterpret_cast<const char*>(index.data()), index.size() * sizeof(std::uint64_t)}) ||
      ::ftruncate(packed.get(), static_cast<off_t>(offset + 64)) != 0) {
    fail_errno("{}: cannot hold the inputs in memory", workload.inputs_where);
  }
  return packed;
}

}  // namespace heapsoak
