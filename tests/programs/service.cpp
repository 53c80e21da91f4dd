// A service that forks a worker. In the worker one thread handles requests, with many short-lived blocks and
// a large cache that stays full. With the argument "leak", another thread forgets its sessions, at a
// hundredth of the bytes.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>
#include <thread>
#include <vector>

namespace service {

using namespace std::chrono_literals;

struct Session {
  std::array<char, 400> token{1};
};

Session* volatile last_session = nullptr;

[[gnu::noinline]] void remember_session(bool leaks) {
  if (!leaks) delete last_session;
  last_session = new Session;  // the leak
}

[[gnu::noinline]] void handle_request() {
  std::array<void*, 100> scratch{};
  for (void*& block : scratch) block = std::memset(std::malloc(sizeof(Session)), 1, sizeof(Session));
  for (void* block : scratch) std::free(block);
}

class Cache {
 public:
  Cache() : entries_(20'000) {
    for (std::size_t filled = 0; filled < entries_.size(); ++filled) replace_oldest();
  }

  [[gnu::noinline]] void replace_oldest() { entries_[next_++ % entries_.size()] = std::make_unique<Entry>(); }

 private:
  using Entry = std::array<char, 1000>;

  std::vector<std::unique_ptr<Entry>> entries_;
  std::size_t next_ = 0;
};

// A thousand times a second, whatever the machine's speed.
template <typename Step>
[[noreturn]] void repeat(Step step) {
  for (auto due = std::chrono::steady_clock::now();; due += 1ms) {
    std::this_thread::sleep_until(due);
    step();
  }
}

[[noreturn]] void work(bool leaks) {
  Cache cache;
  const std::thread sessions([leaks] { repeat([leaks] { remember_session(leaks); }); });
  repeat([&] {
    handle_request();
    cache.replace_oldest();
  });
}

}  // namespace service

int main(int argc, char** argv) {
  if (::fork() == 0) service::work(argc > 1 && std::string_view(argv[1]) == "leak");
  ::wait(nullptr);
  return 1;
}
