#pragma once

#include "inspect/remote_memory.hpp"
#include "runtimes/heap_gauge.hpp"
#include "sites/go_code.hpp"

namespace heapsoak::runtimes::go {

// Reads a Go process from outside. It needs no symbol: each variable of the runtime is found by what it
// holds.
class GoProcess : public HeapGauge {
 public:
  GoProcess(pid_t thread, const MemoryArea& code);

  HeapReading read(const RuntimeProcess& process) override;
  void ask_to_collect(const RuntimeProcess& process) override;
  void add_stacks(pid_t thread, RuntimeStacks& stacks) override;

  // Has a process that is ours sample an object in so many bytes, even if the linker has turned that off.
  bool sample_every(pid_t thread, std::int64_t bytes);

 private:
  using Word = std::uintptr_t;
  // Places in a goroutine's record, in words.
  struct GoroutineLayout {
    std::size_t status = 0;
    std::size_t start = 0;
  };
  struct Goroutine {
    Word go_statement, start, resumes_at, frame;
  };

  void find_variables(MemoryView& memory);
  bool is_list_of_goroutines(MemoryView& memory, std::span<const Word> words);
  bool is_profile(MemoryView& memory, Word bucket) const;
  std::optional<std::vector<Goroutine>> goroutines(MemoryView& memory);
  void add_goroutines(MemoryView& memory, RuntimeStacks& stacks);
  void add_profile(MemoryView& memory, RuntimeStacks& stacks);
  void add_frame(Word return_address, std::vector<std::string>& frames);

  std::unique_ptr<GoCode> code_;
  std::string unknown_because_;
  int minor_version_ = 0;
  Word bias_ = 0;
  std::vector<AddressRange> zeroed_data_;
  Word main_function_ = 0;
  Duration next_search_{};
  int searches_ = 0;

  // Addresses, or 0 until they are found.
  Word pacer_ = 0;
  Word collection_count_ = 0;
  Word all_goroutines_ = 0;
  Word profile_ = 0;
  Word profile_rate_ = 0;
  Word collection_period_ = 0;
  GoroutineLayout layout_;

  std::int64_t collections_ = 0;
  bool is_forcing_ = false;
  std::map<Word, bool> is_runtimes_own_;  // by a goroutine's first function
  std::map<Word, std::optional<NamedFrame>> frames_;
};

}  // namespace heapsoak::runtimes::go
