#include "runtimes/go/go_process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"
#include "config/files/elf_file.hpp"
#include "inspect/remote_memory.hpp"

namespace heapsoak::runtimes::go {
namespace {

using Word = std::uintptr_t;

constexpr int oldest_version = 19;
constexpr int newest_version = 26;
// The linker puts the smallest variables first.
constexpr Word most_searched_bytes = 4 * mib;
constexpr std::int64_t usual_profile_rate = 512 * kib;
constexpr std::int64_t usual_collection_period = Duration(std::chrono::minutes(2)).count();
constexpr double marked_bytes_per_second = 500.0 * mib;
constexpr std::size_t most_frames = 32;
constexpr std::size_t most_records = 1 << 22;

// Places in `gcController`, in words. It starts with GOGC, the memory limit and the smallest goal.
constexpr std::size_t place_of_marked(int version) { return version == 19 ? 23 : version == 20 ? 16 : 19; }
constexpr std::size_t used_before_marked = 6;
constexpr std::size_t scanned_stacks_before_marked = 3;
constexpr std::size_t stacks_before_marked = 2;
constexpr std::size_t mapped_after_marked = 20;

// In `memstats`, the time of the last collection, a sum and two rings come before their count.
constexpr std::size_t ring_size = 256;
constexpr std::size_t count_after_last_time = 2 + 2 * ring_size;

// A record of the heap profile. Its addresses follow, and then its allocations and frees.
struct Bucket {
  Word next, next_of_all, type, hash, size, depth;
};

// Zero where a page is missing.
std::vector<Word> words_at(MemoryView& memory, Word address, std::size_t count) {
  std::vector<Word> words(count);
  auto* const bytes = reinterpret_cast<char*>(words.data());
  for (std::size_t done = 0; done < count * sizeof(Word);) {
    const std::size_t got = memory.read_some(address + done, bytes + done, count * sizeof(Word) - done);
    done += got > 0 ? got : MemoryView::page_size - (address + done) % MemoryView::page_size;
  }
  return words;
}

bool is_pacer(std::span<const Word> words) {
  const auto percent = static_cast<std::int32_t>(words[0]);
  return words[0] >> 32 == 0 && percent != 0 && percent >= -1 && static_cast<std::int64_t>(words[1]) > 0 &&
         words[2] == 4 * mib * static_cast<Word>(std::int64_t{percent}) / 100;
}

bool is_record_of_collections(std::span<const Word> words) {
  constexpr Word year_2020 = 1'577'836'800'000'000'000;
  if (words.size() <= count_after_last_time || words[0] < year_2020) return false;
  const auto count = static_cast<std::uint32_t>(words[count_after_last_time]);
  return count > 0 && words[2 + ring_size + (count - 1) % ring_size] == words[0];
}

// Words that its instructions of x86-64 reach relative to themselves. One may end in a constant of 1 or 4
// bytes.
std::set<Word> variables_used_by(const GoCode& program, const char* name) {
  const AddressRange function = program.runtime_function(name);
  const std::string code = program.bytes_at(function);
  std::set<Word> variables;
  for (std::size_t at = 1; at + 4 <= code.size(); ++at) {
    if ((code[at - 1] & 0xc7) != 0x05) continue;
    std::int32_t distance = 0;
    std::memcpy(&distance, &code[at], sizeof distance);
    for (const Word rest : {4, 5, 8}) {
      if (const Word target = function.begin + at + rest + distance; target % sizeof(Word) == 0)
        variables.insert(target);
    }
  }
  return variables;
}

bool put_word(pid_t thread, Word address, std::int64_t value) {
  return address != 0 &&
         RemoteMemory(thread, RemoteMemory::Access::write).write(address, &value, sizeof value);
}

std::uint64_t key_of(const std::vector<std::string>& frames) {
  return std::hash<std::string>()(join(frames, "\t"));
}

}  // namespace

GoProcess::GoProcess(pid_t thread, const MemoryArea& code) {
  const fs::path file = fmt::format("/proc/{}/exe", thread);
  code_ = GoCode::open(file);
  minor_version_ =
      code_ && code_->version().starts_with("go1.") ? std::atoi(code_->version().c_str() + 4) : 0;
  if (minor_version_ < oldest_version || minor_version_ > newest_version) {
    unknown_because_ = fmt::format("heapsoak knows Go 1.{} to 1.{}, and this is {}", oldest_version,
                                   newest_version, code_ ? code_->version() : "older");
    return;
  }
  const ElfFile elf(file);
  for (const GElf_Phdr& each : elf.segments) {
    if (each.p_type == PT_LOAD && (each.p_flags & PF_X) != 0)
      bias_ = code.range.begin - code.offset - (each.p_vaddr - each.p_offset);
  }
  for (const char* name : {".bss", ".noptrbss"}) {
    if (const std::optional<GElf_Shdr> section = elf.section(name))
      zeroed_data_.push_back({bias_ + section->sh_addr,
                              bias_ + section->sh_addr + std::min(section->sh_size, most_searched_bytes)});
  }
  main_function_ = bias_ + code_->runtime_function("runtime.main").begin;
  if (elf.header.e_machine != EM_X86_64) return;
  const auto with_first_value = [&](std::set<Word> variables, std::int64_t value) {
    const std::string_view wanted(reinterpret_cast<const char*>(&value), sizeof value);
    std::erase_if(variables, [&](Word each) {
      return code_->bytes_at({each, each + sizeof value}) != wanted;
    });
    return variables;
  };
  // A program may well have another variable with the same value, and to write to that would do harm.
  const auto only_one = [&](const std::set<Word>& variables) {
    return variables.size() == 1 ? bias_ + *variables.begin() : 0;
  };
  collection_period_ =
      only_one(with_first_value(variables_used_by(*code_, "runtime.sysmon"), usual_collection_period));
  std::set<Word> rates = variables_used_by(*code_, "runtime.profilealloc");
  // Go 1.19 sets it as it starts, and it is the only one that these two functions share.
  if (const std::set<Word> others = variables_used_by(*code_, "runtime.allocmcache"); minor_version_ == 19) {
    std::erase_if(rates, [&](Word each) { return !others.contains(each); });
  } else {
    rates = with_first_value(rates, usual_profile_rate);
  }
  profile_rate_ = only_one(rates);
}

// The first is the main goroutine, whose id of 1 follows its status.
bool GoProcess::is_list_of_goroutines(MemoryView& memory, std::span<const Word> words) {
  if (words[0] < MemoryView::page_size || words[1] == 0 || words[1] > words[2] || words[2] > 4 * most_records)
    return false;
  const std::vector<Word> first = words_at(memory, memory.read<Word>(words[0]).value_or(0), 64);
  const auto start = std::ranges::find(first, main_function_);
  if (start == first.end()) return false;
  for (auto status = first.begin() + 16; status < start; ++status) {
    if (status[1] != 1 || (*status & ~Word{0x1000}) - 1 >= 9) continue;
    layout_ = {static_cast<std::size_t>(status - first.begin()),
               static_cast<std::size_t>(start - first.begin())};
    return true;
  }
  return false;
}

bool GoProcess::is_profile(MemoryView& memory, Word bucket) const {
  const auto record =
      bucket % sizeof(Word) == 0 && bucket > 4 * gib ? memory.read<Bucket>(bucket) : std::nullopt;
  return record && record->type == 1 && record->size > 0 && record->depth - 1 < 1024 &&
         !code_->function_at(memory.read<Word>(bucket + sizeof(Bucket)).value_or(0) - bias_).empty();
}

// Some are there only after the first collection or sample, so the search is repeated, ever more seldom.
void GoProcess::find_variables(MemoryView& memory) {
  const bool may_have_profile = profile_rate_ == 0 || memory.read<Word>(profile_rate_) != 0;
  const bool has_collected =
      pacer_ != 0 && memory.read<Word>(pacer_ + place_of_marked(minor_version_) * sizeof(Word)) > 0;
  const bool lacks_any = pacer_ == 0 || all_goroutines_ == 0 || (has_collected && collection_count_ == 0) ||
                         (may_have_profile && profile_ == 0);
  if (!lacks_any || monotonic_now() < next_search_) return;
  const Duration cpu_before = own_cpu_time();
  for (const AddressRange data : zeroed_data_) {
    const std::vector<Word> all = words_at(memory, data.begin, (data.end - data.begin) / sizeof(Word));
    for (std::span<const Word> rest(all); rest.size() >= 3; rest = rest.subspan(1)) {
      if (rest[0] == 0) continue;
      const Word address = data.begin + (rest.data() - all.data()) * sizeof(Word);
      if (pacer_ == 0 && is_pacer(rest)) pacer_ = address;
      if (collection_count_ == 0 && is_record_of_collections(rest))
        collection_count_ = address + count_after_last_time * sizeof(Word);
      if (all_goroutines_ == 0 && is_list_of_goroutines(memory, rest)) all_goroutines_ = address;
      if (profile_ == 0 && may_have_profile && is_profile(memory, rest[0])) profile_ = address;
    }
  }
  next_search_ = monotonic_now() + ++searches_ * 20 * (own_cpu_time() - cpu_before);
}

std::optional<std::vector<GoProcess::Goroutine>> GoProcess::goroutines(MemoryView& memory) {
  constexpr Word dead = 6;
  constexpr Word dead_extra = 11;
  constexpr std::size_t resumes_at = 8;
  constexpr Word bytes_at_once = 64 * kib;
  const auto list = all_goroutines_ != 0 ? memory.read<std::array<Word, 2>>(all_goroutines_) : std::nullopt;
  if (!list || list->back() > most_records) return std::nullopt;
  std::vector<Word> addresses = words_at(memory, list->front(), list->back());
  std::ranges::sort(addresses);
  const std::size_t frame = minor_version_ >= 25 ? 12 : 13;
  const Word record_size = (layout_.start + 1) * sizeof(Word);
  std::vector<Goroutine> living;
  std::vector<Word> window;
  Word window_start = 0;
  for (auto address = addresses.begin(); address != addresses.end(); ++address) {
    if (*address + record_size > window_start + window.size() * sizeof(Word)) {
      window_start = *address;
      const Word last = *(std::lower_bound(address, addresses.end(), *address + bytes_at_once) - 1);
      window = words_at(memory, window_start, (last + record_size - window_start) / sizeof(Word));
    }
    const std::span<const Word> record = std::span(window).subspan((*address - window_start) / sizeof(Word));
    const Word status = record[layout_.status] & 0xfff;
    if (status == 0 || status == dead || status == dead_extra) continue;
    const Word start = record[layout_.start];
    const auto [known, is_new] = is_runtimes_own_.try_emplace(start);
    if (is_new)
      known->second = start != main_function_ && code_->function_at(start - bias_).starts_with("runtime.");
    if (!known->second)
      living.push_back({record[layout_.start - 2], start, record[resumes_at], record[frame]});
  }
  return memory.reads_stopped_by_swap() == 0 ? std::optional(std::move(living)) : std::nullopt;
}

HeapReading GoProcess::read(const RuntimeProcess& process) {
  if (!unknown_because_.empty()) return {.unread_because = unknown_because_};
  RemoteMemory memory(process.thread);
  if (!memory.is_open()) return {.unread_because = "heapsoak may not read its memory"};
  find_variables(memory);
  if (pacer_ == 0) return {.unread_because = "its collector's figures were not found"};
  // It rises after the figures of a collection are in place.
  const std::int64_t collections =
      collection_count_ != 0 ? memory.read<std::uint32_t>(collection_count_).value_or(0) : 0;
  const std::size_t marked = place_of_marked(minor_version_);
  const std::vector<Word> pacer = words_at(memory, pacer_, marked + mapped_after_marked + 1);
  const auto figure = [&](std::size_t place) { return static_cast<std::int64_t>(pacer[place]); };
  if (figure(marked + mapped_after_marked) <= 0) return {};
  HeapReading reading{
      .used_bytes = figure(marked - used_before_marked) + figure(marked - stacks_before_marked),
      .limit_bytes = figure(1) < INT64_MAX ? Figure(figure(1)) : Figure(),
      .collections = collections,
      .most_room_bytes = figure(marked + mapped_after_marked) + std::int64_t{2 * mib}};
  if (const auto all = goroutines(memory)) reading.goroutines = std::ssize(*all);
  if (std::exchange(collections_, collections) == collections) return reading;
  reading.collected = {.live_bytes = figure(marked),
                       .external_bytes = figure(marked - scanned_stacks_before_marked),
                       .cost = from_seconds(static_cast<double>(figure(marked)) / marked_bytes_per_second)};
  if (std::exchange(is_forcing_, false))
    put_word(process.thread, collection_period_, usual_collection_period);
  return reading;
}

// The runtime itself forces a collection when the last is older than this period.
void GoProcess::ask_to_collect(const RuntimeProcess& process) {
  const Duration period = std::chrono::milliseconds(process.is_urgent ? 1 : 500);
  if (collections_ > 0) is_forcing_ = put_word(process.thread, collection_period_, period.count());
}

bool GoProcess::sample_every(pid_t thread, std::int64_t bytes) {
  std::int64_t rate = 0;
  if (profile_rate_ == 0 || !RemoteMemory(thread).read(profile_rate_, &rate, sizeof rate)) return false;
  return (rate > 0 && rate <= bytes) || put_word(thread, profile_rate_, bytes);
}

void GoProcess::add_frame(Word return_address, std::vector<std::string>& frames) {
  const auto [known, is_new] = frames_.try_emplace(return_address);
  if (is_new) known->second = code_->frame_at(return_address - 1 - bias_);
  if (known->second && !known->second->is_plumbing) frames.push_back(known->second->text);
}

// They are told apart by the line that starts them, and the middle one of each shows where they wait.
void GoProcess::add_goroutines(MemoryView& memory, RuntimeStacks& stacks) {
  const std::optional<std::vector<Goroutine>> all = goroutines(memory);
  if (!all) return;
  std::map<Word, std::vector<const Goroutine*>> by_statement;
  for (const Goroutine& each : *all) by_statement[each.go_statement].push_back(&each);
  StackLevels& levels = stacks.levels[SiteKind::goroutines];
  for (const auto& [statement, started] : by_statement) {
    std::vector<std::string> starter;
    add_frame(statement, starter);
    if (starter.empty()) continue;
    const Goroutine& typical = *started[started.size() / 2];
    std::vector<std::string> frames;
    add_frame(typical.resumes_at, frames);
    for (Word frame = typical.frame, depth = 0; depth < most_frames; ++depth) {
      const auto link = memory.read<std::array<Word, 2>>(frame);
      if (!link) break;
      add_frame(link->back(), frames);
      frame = link->front();
    }
    frames.push_back("the go statement of " + starter.front());
    levels[key_of(starter)].live_bytes += std::ssize(started);
    stacks.frames[key_of(starter)] = std::move(frames);
  }
}

void GoProcess::add_profile(MemoryView& memory, RuntimeStacks& stacks) {
  const auto rate =
      static_cast<double>(memory.read<std::int64_t>(profile_rate_).value_or(usual_profile_rate));
  if (profile_ == 0 || rate <= 0) return;
  StackLevels& levels = stacks.levels[SiteKind::runtime_heap];
  std::optional<Bucket> bucket;
  Word address = memory.read<Word>(profile_).value_or(0);
  for (std::size_t seen = 0;
       seen < most_records && (bucket = memory.read<Bucket>(address)) && bucket->depth <= 1024;
       ++seen, address = bucket->next_of_all) {
    const std::vector<Word> words = words_at(memory, address + sizeof(Bucket), bucket->depth + 2);
    const auto frees = static_cast<double>(words.back());
    const double live = static_cast<double>(words[bucket->depth]) - frees;
    if (live <= 0) continue;
    std::vector<std::string> frames;
    for (const Word each : std::span(words).first(std::min(bucket->depth, most_frames)))
      add_frame(each, frames);
    if (frames.empty()) frames.emplace_back("(Go's runtime)");
    const auto size = static_cast<double>(bucket->size);
    const double chance = 1 - std::exp(-size / rate);
    const double variance = size * size / (chance * chance) * (1 - chance);
    StackLevel& level = levels[key_of(frames)];
    level = {level.live_bytes + std::llround(live * size / chance), level.variance + live * variance,
             level.freed_variance + frees * variance};
    stacks.frames[key_of(frames)] = frames;
  }
}

void GoProcess::add_stacks(pid_t thread, RuntimeStacks& stacks) {
  if (pacer_ == 0) return;
  RemoteMemory memory(thread);
  add_goroutines(memory, stacks);
  add_profile(memory, stacks);
}

}  // namespace heapsoak::runtimes::go
