#include "probe/counting/activity.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "probe/counting/process.hpp"

namespace heapsoak::probe {
namespace {

constexpr std::size_t bits_in_word = 64;
// A bit for each descriptor. Higher ones are not followed.
constinit std::array<std::atomic<std::uint64_t>, 1024> accepted{};

std::atomic<std::uint64_t>* word_of(int descriptor) {
  const std::size_t place = static_cast<std::size_t>(descriptor) / bits_in_word;
  return place < accepted.size() ? &accepted[place] : nullptr;
}

std::uint64_t bit_of(int descriptor) {
  return std::uint64_t{1} << (static_cast<std::size_t>(descriptor) % bits_in_word);
}

constexpr std::string_view start_of_reply = "HTTP/1.1 2";

// How much of the start of a reply this thread's last write ended in.
struct BegunReply {
  int descriptor = -1;
  std::size_t length = 0;
};
constinit thread_local BegunReply begun_reply;

// The first digit of its status, or 0 if this write holds none.
char class_of_reply(int descriptor, std::size_t bytes, std::span<const iovec> buffers) {
  const BegunReply before = std::exchange(begun_reply, {});
  std::size_t matched = before.descriptor == descriptor ? before.length : 0;
  for (const iovec& buffer : buffers) {
    const std::string_view text(static_cast<const char*>(buffer.iov_base), std::min(buffer.iov_len, bytes));
    bytes -= text.size();
    for (const char letter : text) {
      if (matched == start_of_reply.size() - 1) return letter >= '2' && letter <= '5' ? letter : '\0';
      if (letter != start_of_reply[matched] && (letter != '0' || start_of_reply[matched] != '1')) return 0;
      ++matched;
    }
  }
  begun_reply = {descriptor, matched};
  return 0;
}

Activity* own_activity() {
  return process.is_program() && process.region != nullptr ? &process.region->activity : nullptr;
}

}  // namespace

bool is_accepted(int descriptor) {
  const std::atomic<std::uint64_t>* word = word_of(descriptor);
  return word != nullptr && (word->load(std::memory_order_relaxed) & bit_of(descriptor)) != 0;
}

void note_accepted(int descriptor) {
  Activity* activity = own_activity();
  if (activity == nullptr || descriptor < 0) return;
  ++activity->served.connections;
  if (std::atomic<std::uint64_t>* word = word_of(descriptor)) *word |= bit_of(descriptor);
}

void forget_accepted(int descriptor) {
  if (is_accepted(descriptor)) *word_of(descriptor) &= ~bit_of(descriptor);
}

// A worker may have been handed its connection, and so a reply counts on any descriptor but the standard
// ones.
void note_sent(int descriptor, std::size_t bytes, std::span<const iovec> buffers) {
  Activity* activity = own_activity();
  if (activity == nullptr) return;
  const char status = class_of_reply(descriptor, bytes, buffers);
  const bool is_reply = status != 0;
  if (!is_accepted(descriptor) && (!is_reply || descriptor <= 2)) return;
  activity->served.bytes.fetch_add(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
  if (is_reply) activity->served.replies.fetch_add(1, std::memory_order_relaxed);
  if (status == '5') activity->served.error_replies.fetch_add(1, std::memory_order_relaxed);
}

void note_file(int folder, const char* path, bool is_written) {
  Activity* activity = own_activity();
  if (activity == nullptr) return;
  const std::string_view name(path);
  const auto is_in = [&](std::string_view system_folder) { return name.starts_with(system_folder); };
  if (is_in("/proc/") || is_in("/sys/") || is_in("/etc/") || (is_in("/dev/") && !is_in("/dev/shm/"))) return;
  activity->files_opened.fetch_add(1, std::memory_order_relaxed);
  if (is_written) activity->written_files.add(folder, path);
}

}  // namespace heapsoak::probe
