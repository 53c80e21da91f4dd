#pragma once

#include <dlfcn.h>

#include <map>

#include "base/clock.hpp"
#include "runtime/loaded.hpp"

// The module runtime beside raw dlopen and a direct call. Each table gives whether it met its target.
namespace heapsoak::worker::bench {

inline constexpr int rounds = 15;
inline constexpr std::array<const char*, 4> small_modules{"echo", "add", "uppercase", "fnv1a"};
inline constexpr std::array<std::size_t, 5> input_sizes{0, 64, 256, 1024, 4096};

bool loading();
bool reloading();
bool memory();
bool lookup();
bool latency();
bool throughput();
bool exceptions();
bool arena();
bool other_runtimes();

// Rows of one figure a round, in the order in which they first came.
class Table {
 public:
  Table(std::string title, std::string (*format)(double)) : title_(std::move(title)), format_(format) {}

  void add(const std::string& row, double figure);
  double median(const std::string& row) const;
  // The median over the rounds of one row's figure over, or less, another's.
  double median_ratio(const std::string& row, const std::string& base) const;
  double median_excess(const std::string& row, const std::string& base) const;
  void print() const;

 private:
  std::string title_;
  std::string (*format_)(double);
  std::vector<std::string> order_;
  std::map<std::string, std::vector<double>> figures_;
};

bool target(std::string_view what, double figure, std::string_view limit, bool is_met);

std::string small_module(const std::string& name, const char* extension = ".so");
std::span<const std::uint8_t> input_of(std::size_t size);

// A library as a program without heapsoak would load it.
class Raw {
 public:
  explicit Raw(const char* file)
      : library_(::dlopen(file, RTLD_NOW | RTLD_LOCAL)),
        function_(library_ != nullptr ? reinterpret_cast<CallFunction>(::dlsym(library_, "heapsoak_call"))
                                      : nullptr) {
    if (function_ == nullptr) fail("cannot load {}", file);
  }
  Raw(const Raw&) = delete;
  ~Raw() { ::dlclose(library_); }

  int operator()(std::span<const std::uint8_t> input) const {
    return function_(nullptr, input.data(), input.size());
  }

 private:
  void* library_;
  CallFunction function_;
};

// A module in a registry of its own.
struct Hosted {
  explicit Hosted(const std::string& file, std::uint32_t threads = 1)
      : registry(1, threads), slot(*registry.add("m")), loaded(file, threads) {
    registry.swap(slot, &loaded.module);
  }

  Registry registry;
  Slot& slot;
  Loaded loaded;
};

// In seconds.
template <typename Work>
[[gnu::noinline]] double time_each(long times, Work work) {
  const Duration start = monotonic_now();
  for (long done = 0; done < times; ++done) work();
  return to_seconds(monotonic_now() - start) / static_cast<double>(times);
}

}  // namespace heapsoak::worker::bench
