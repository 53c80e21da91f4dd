// One measured process. base/protocol.hpp says how it is started and what it answers.
#include <fcntl.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "probe/census_layout.hpp"
#include "probe/mapping_table.hpp"
#include "probe/own_threads.hpp"
#include "worker/cell.hpp"
#include "worker/channel.hpp"
#include "worker/crash_report.hpp"

namespace heapsoak::worker {
namespace {

PageHeader* map_shared_page() {
  struct stat file {};
  if (::fstat(protocol::page_descriptor, &file) != 0) return nullptr;
  void* page = ::mmap(nullptr, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                      protocol::page_descriptor, 0);
  ::close(protocol::page_descriptor);
  return page == MAP_FAILED ? nullptr : static_cast<PageHeader*>(page);
}

// The loader only prints a line about a library that it cannot preload, and goes on with glibc.
ServingAllocator prove_allocator(const char* wanted, const Counter* counter, const census::Root* census) {
  const auto allocator = ServingAllocator::behind(census != nullptr    ? census->real_malloc
                                                  : counter != nullptr ? counter->real_malloc()
                                                                       : ::dlsym(RTLD_DEFAULT, "malloc"));
  if (!allocator) refuse("cannot tell which library serves malloc");
  if (*wanted == '\0' ? !allocator->is_glibc() : !allocator->provider.is_file(wanted)) {
    refuse("%s does not serve malloc; %s does", *wanted == '\0' ? "glibc" : wanted, allocator->provider.path);
  }
  return *allocator;
}

void prepare_process() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  report_crashes();
  ::fcntl(protocol::command_descriptor, F_SETFD, FD_CLOEXEC);
  ::fcntl(protocol::reply_descriptor, F_SETFD, FD_CLOEXEC);
  // Programs that the module starts are not under test.
  ::unsetenv("LD_PRELOAD");
  // Lines reach the log before a crash, and a module's first printf does not allocate a buffer.
  ::setvbuf(stdout, map_table<char>(BUFSIZ).data(), _IOLBF, BUFSIZ);
}

void list_settings(const ServingAllocator& allocator) {
  const KnownAllocator* kind = allocator.kind();
  if (kind == nullptr) return;
  std::printf("%s%.*s\n", protocol::kind_heading, static_cast<int>(kind->name.size()), kind->name.data());
  if (kind->adapter.list_settings != nullptr) kind->adapter.list_settings();
}

void list_libraries() {
  const auto tell = [](dl_phdr_info* library, std::size_t, void*) {
    if (std::strchr(library->dlpi_name, '/') != nullptr)
      send_later(protocol::Reply::library, library->dlpi_name, std::strlen(library->dlpi_name));
    return 0;
  };
  ::dl_iterate_phdr(tell, nullptr);
}

[[noreturn]] void serve(PageHeader& header, std::span<char*> words) {
  prepare_process();
  const Counter* counter = nullptr;
  if (header.setup.counted) {
    counter = static_cast<const Counter*>(::dlsym(RTLD_DEFAULT, counter_symbol));
    if (counter == nullptr) refuse("the counting library did not load");
    mapping_witness = counter->note_mapping;
    counter_of_process = counter;
  }
  auto* census = static_cast<census::Root*>(
      header.setup.has_census ? ::dlsym(RTLD_DEFAULT, census::root_symbol) : nullptr);
  if (census != nullptr) census->mappings = &process_mappings();
  const ServingAllocator allocator = prove_allocator(words[2], counter, census);
  VersionText version{};
  if (*words[3] == '\0' && !header.setup.has_pattern && header.setup.lap.calls == 0) {
    if (allocator.adapter != nullptr) allocator.adapter->write_version(version);
    if (header.setup.lists_settings) list_settings(allocator);
    list_libraries();
    send_bytes(protocol::Reply::ready, version.data(), std::strlen(version.data()));
    receive_command();
    ::_exit(0);
  }
  Cell cell(header, allocator, counter);
  if (header.setup.has_pattern) {
    cell.load_pattern(census != nullptr ? census->enter_pool : nullptr);
  } else if (header.setup.lap.calls > 0) {
    cell.load_trace();
  } else {
    cell.load_module(words[3], split_params(words.subspan(4)));
  }
  if (header.setup.lists_libraries) list_libraries();
  send_bytes(protocol::Reply::ready, version.data(), 0);
  for (auto command = receive_command(); command.order == protocol::Order::take_turn;
       command = receive_command()) {
    cell.take_turn(command);
  }
  cell.finish();
  // Static destructors would race with threads that a module is free to leave running.
  std::fflush(nullptr);
  ::_exit(0);
}

}  // namespace
}  // namespace heapsoak::worker

int main(int argc, char** argv) {
  heapsoak::PageHeader* header = argc >= 4 ? heapsoak::worker::map_shared_page() : nullptr;
  if (header == nullptr) {
    std::fputs("heapsoak-worker is started by heapsoak, not by hand.\n", stderr);
    return 2;
  }
  heapsoak::worker::serve(*header, {argv, static_cast<std::size_t>(argc)});
}
