// A service to watch from outside. It prints "ready" once it has set up.
// Usage: watched sessions|steady|holes|batch|job|server|hog|crash|headless|parted|blocks
//        watched threads FILE|large MIB|mappings COUNT|crowd COUNT
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

struct Session {
  virtual ~Session() = default;
  Session* next = nullptr;
  std::array<char, 200> user{"private-user-name"};
};

struct Request {
  virtual ~Request() = default;
  std::array<char, 208> body{};
};

struct Token {
  std::shared_ptr<Token> next;
  std::array<char, 40> text{};
};

namespace {

void* touched(std::size_t size) { return std::memset(std::malloc(size), 1, size); }

void say_ready() {
  std::puts("ready");
  std::fflush(stdout);
}

// Beside a full cache of another class of the same size.
[[noreturn]] void serve(bool leaks) {
  static Session* sessions = nullptr;
  static std::shared_ptr<Token> tokens;
  std::vector<std::unique_ptr<Request>> cache(40'000);
  for (auto& each : cache) each = std::make_unique<Request>();
  say_ready();
  for (std::size_t step = 0;; ++step) {
    cache[step % cache.size()] = std::make_unique<Request>();
    if (leaks) {
      auto* session = new Session;
      session->next = std::exchange(sessions, session);
      tokens = std::make_shared<Token>(Token{tokens});
    }
    if (step % 10 == 0) ::usleep(2000);
  }
}

// Each block is a little too large for the holes that the earlier ones left between small survivors.
[[noreturn]] void leave_holes() {
  static std::vector<void*> survivors(4000);
  for (void*& each : survivors) each = touched(24);
  static void* const full_cache = touched(16 << 20);
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  say_ready();
  for (std::size_t step = 0;; ++step) {
    void* block = touched(20'000 + 64 * step);
    // Too large for any cache, and placed above the block by filling the hole first.
    void* fence = std::aligned_alloc(4096, 20'000 + 64 * step);
    survivors[step % survivors.size()] = std::realloc(fence, 24);
    std::free(block);
    ::usleep(full_cache != nullptr ? 5000 : 0);
  }
}

void churn(unsigned seed, std::size_t blocks) {
  std::minstd_rand random(seed);
  std::vector<void*> slots(blocks);
  for (;;) {
    void*& slot = slots[random() % slots.size()];
    std::free(slot);
    slot = std::malloc(16 + random() % (random() % 16 == 0 ? 8000 : 400));
  }
}

// Keeps glibc's own figure for the bytes in use in a file.
[[noreturn]] void churn_in_threads(const std::string& file) {
  static void* const mapped = touched(8 << 20);
  for (unsigned seed = 1; seed <= 8; ++seed) std::thread(churn, seed, 20'000).detach();
  ::usleep(mapped != nullptr ? 500'000 : 0);
  for (bool is_first = true;; is_first = false) {
    const struct mallinfo2 info = ::mallinfo2();
    std::FILE* draft = std::fopen((file + ".new").c_str(), "w");
    std::fprintf(draft, "%zu", info.uordblks + info.hblkhd);
    std::fclose(draft);
    std::rename((file + ".new").c_str(), file.c_str());
    if (is_first) say_ready();
    ::usleep(100'000);
  }
}

// Small blocks, of which one in a thousand is free, beside pages that were never touched.
[[noreturn]] void stand_large(std::size_t mebibytes) {
  std::vector<void*> blocks(mebibytes * 4096);
  for (void*& each : blocks) each = touched(248);
  for (std::size_t index = 0; index < blocks.size(); index += 1000) std::free(blocks[index]);
  static void* const untouched = std::calloc(64, 1 << 20);
  static void* const reserved =
      ::mmap(nullptr, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (untouched != reserved) say_ready();
  for (;;) ::pause();
}

[[noreturn]] void stand_with_mappings(std::size_t count) {
  auto* const pages = static_cast<char*>(
      ::mmap(nullptr, count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(pages, 1, count * 4096);
  for (std::size_t index = 0; index < count; index += 2) ::mprotect(pages + index * 4096, 4096, PROT_READ);
  say_ready();
  for (;;) ::pause();
}

// Each has a mapping of its own, and lies above one that is not the allocator's.
[[noreturn]] void stand_with_mapped_blocks() {
  constexpr std::size_t size = 40 * 4096 - 64;
  static std::array<void*, 400> blocks;
  for (void*& each : blocks) {
    each = touched(size);
    if (::mmap(nullptr, 4 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == each)
      std::abort();
  }
  say_ready();
  for (;;) ::pause();
}

[[noreturn]] void stand_in_crowd(std::size_t count) {
  static void* const shared = touched(1000);
  while (count-- > 1) {
    if (::fork() != 0) continue;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) ::pause();
  }
  if (shared != nullptr) say_ready();
  for (;;) ::pause();
}

// glibc then goes on in mappings.
void block_main_heap() {
  if (::mmap(::sbrk(0), 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) ==
      MAP_FAILED)
    std::abort();
}

[[noreturn]] void serve_without_first_thread() {
  std::thread([first = ::pthread_self()] {
    ::pthread_join(first, nullptr);
    serve(true);
  }).detach();
  ::pthread_exit(nullptr);
}

// On an address that the kernel makes up, and that only this host can reach.
void listen_for_nobody() {
  const int socket = ::socket(AF_UNIX, SOCK_STREAM, 0);
  const sockaddr address{AF_UNIX, {}};
  if (::bind(socket, &address, sizeof address.sa_family) != 0 || ::listen(socket, 1) != 0) std::abort();
}

// By the clock, so that a busy machine does not bend its line. SIGUSR1 ends it early, and well.
void gather(int steps, std::size_t size) {
  // They go with the process, so that no look can see them freed.
  static void* volatile result = nullptr;
  std::signal(SIGUSR1, [](int) { ::_exit(0); });
  say_ready();
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
    result = std::construct_at(static_cast<void**>(touched(size)), result);
    std::this_thread::sleep_until(start + step * std::chrono::milliseconds(2));
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::string way = count > 1 ? arguments[1] : "";
  if (way == "headless") serve_without_first_thread();
  if (way == "blocks") stand_with_mapped_blocks();
  if (way == "crowd" && count > 2) stand_in_crowd(std::stoul(arguments[2]));
  if (way == "parted") block_main_heap();
  if (way == "sessions" || way == "steady" || way == "parted") serve(way == "sessions");
  if (way == "holes") leave_holes();
  if (way == "threads" && count > 2) churn_in_threads(arguments[2]);
  if (way == "large" && count > 2) stand_large(std::stoul(arguments[2]));
  if (way == "hog") gather(20'000, 40'000);
  if (way == "mappings" && count > 2) stand_with_mappings(std::stoul(arguments[2]));
  if (way == "server") listen_for_nobody();
  if (way == "job" || way == "server") gather(100'000, 4000);
  if (way == "batch" || way == "crash") gather(way == "crash" ? 1000 : 3000, 4000);
  if (way == "crash") std::raise(SIGSEGV);
  return 0;
}
