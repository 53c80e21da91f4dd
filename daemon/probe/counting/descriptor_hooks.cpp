// The usual ways to open, write to and close a descriptor.
#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cstdio>
#include <span>

#include "probe/activity.hpp"
#include "probe/counting/activity.hpp"
#include "probe/counting/holdings.hpp"
#include "probe/moments/moment.hpp"
#include "probe/word_hook.hpp"

namespace heapsoak::probe {
namespace {

// Through the result.
long opens(Hooked& function, const Words& words) {
  const long result = function(words);
  note_opened(static_cast<int>(result));
  return result;
}

const char* text_in(long word) { return reinterpret_cast<const char*>(word); }

// `place` is that of the path, which follows its folder and comes before its flags.
template <std::size_t place>
long opens_file(Hooked& function, const Words& words) {
  at_moment(Moment::opening);
  const long result = opens(function, words);
  if (static_cast<int>(result) >= 0)
    note_file(place == 0 ? AT_FDCWD : static_cast<int>(words[0]), text_in(words[place]),
              (words[place + 1] & O_ACCMODE) != O_RDONLY);
  return result;
}

template <int folder>
long makes_file(Hooked& function, const Words& words) {
  const long result = opens(function, words);
  if (static_cast<int>(result) >= 0)
    note_file(folder, text_in(words[0]), folder == AT_FDCWD || (words[1] & O_CREAT) != 0);
  return result;
}

// `place` is that of the new path.
template <std::size_t place>
long renames(Hooked& function, const Words& words) {
  const long result = function(words);
  if (static_cast<int>(result) == 0)
    note_file(place == 1 ? AT_FDCWD : static_cast<int>(words[place - 1]), text_in(words[place]), true);
  return result;
}

long accepts(Hooked& function, const Words& words) {
  at_moment(Moment::wait);
  const long result = opens(function, words);
  note_accepted(static_cast<int>(result));
  return result;
}

enum class Buffers { none, one, listed, in_message };

template <Buffers form>
long sends(Hooked& function, const Words& words) {
  const long result = function(words);
  if (result <= 0) return result;
  const iovec one{reinterpret_cast<void*>(words[1]), static_cast<std::size_t>(result)};
  std::span<const iovec> buffers(&one, form == Buffers::one ? 1 : 0);
  if (form == Buffers::listed)
    buffers = {static_cast<const iovec*>(one.iov_base), static_cast<unsigned>(words[2])};
  if (const auto* message = static_cast<const msghdr*>(one.iov_base); form == Buffers::in_message)
    buffers = {message->msg_iov, message->msg_iovlen};
  note_sent(static_cast<int>(words[0]), result, buffers);
  return result;
}

// The C library's own writes pass no hook, so what a stream is about to send is read from its buffer.
void note_unsent(const FILE* stream) {
  if (stream == nullptr || !is_accepted(stream->_fileno) || stream->_IO_write_ptr <= stream->_IO_write_base)
    return;
  const iovec unsent{stream->_IO_write_base,
                     static_cast<std::size_t>(stream->_IO_write_ptr - stream->_IO_write_base)};
  note_sent(stream->_fileno, unsent.iov_len, {&unsent, 1});
}

long flushes(Hooked& function, const Words& words) {
  note_unsent(reinterpret_cast<const FILE*>(words[0]));
  return function(words);
}

template <std::size_t place>
long opens_pair(Hooked& function, const Words& words) {
  const long result = function(words);
  if (static_cast<int>(result) != 0) return result;
  for (const int descriptor : std::span(reinterpret_cast<const int*>(words[place]), 2))
    note_opened(descriptor);
  return result;
}

// A stream in memory has no descriptor, and fileno would set errno for it.
int descriptor_of(const FILE* stream) { return stream->_fileno; }
int descriptor_of(DIR* folder) { return ::dirfd(folder); }

template <typename Stream>
long opens_stream(Hooked& function, const Words& words) {
  const long result = function(words);
  if (result != 0) note_opened(descriptor_of(reinterpret_cast<Stream*>(result)));
  return result;
}

long opens_file_stream(Hooked& function, const Words& words) {
  const long result = opens_stream<FILE>(function, words);
  if (result != 0) note_file(AT_FDCWD, text_in(words[0]), std::strpbrk(text_in(words[1]), "wa+") != nullptr);
  return result;
}

// It keeps its descriptor.
long reopens_stream(Hooked& function, const Words& words) {
  const long result = function(words);
  if (result != 0 && words[0] != 0)
    note_file(AT_FDCWD, text_in(words[0]), std::strpbrk(text_in(words[1]), "wa+") != nullptr);
  return result;
}

long closes(Hooked& function, const Words& words) {
  forget_accepted(static_cast<int>(words[0]));
  note_closing(static_cast<int>(words[0]));
  return function(words);
}

template <typename Stream>
long closes_stream(Hooked& function, const Words& words) {
  if constexpr (std::is_same_v<Stream, FILE>) note_unsent(reinterpret_cast<const FILE*>(words[0]));
  if (words[0] != 0) {
    const int descriptor = descriptor_of(reinterpret_cast<Stream*>(words[0]));
    forget_accepted(descriptor);
    note_closing(descriptor);
  }
  return function(words);
}

}  // namespace

HOOK(open, opens_file<0>)
HOOK(open64, opens_file<0>)
HOOK(openat, opens_file<1>)
HOOK(openat64, opens_file<1>)
HOOK(creat, makes_file<AT_FDCWD>)
HOOK(creat64, makes_file<AT_FDCWD>)
HOOK(mkstemp, makes_file<AT_FDCWD>)
HOOK(mkstemp64, makes_file<AT_FDCWD>)
HOOK(shm_open, makes_file<WrittenFiles::shared_memory_folder>)
HOOK(memfd_create, opens)
HOOK(socket, opens)
HOOK(accept, accepts)
HOOK(accept4, accepts)
HOOK(dup, opens)
HOOK(eventfd, opens)
HOOK(epoll_create, opens)
HOOK(epoll_create1, opens)
HOOK(timerfd_create, opens)
HOOK(inotify_init, opens)
HOOK(inotify_init1, opens)
HOOK(pipe, opens_pair<0>)
HOOK(pipe2, opens_pair<0>)
HOOK(socketpair, opens_pair<3>)
HOOK(fopen, opens_file_stream)
HOOK(fopen64, opens_file_stream)
HOOK(freopen, reopens_stream)
HOOK(freopen64, reopens_stream)
HOOK(fflush, flushes)
HOOK(opendir, opens_stream<DIR>)
HOOK(mkostemp, makes_file<AT_FDCWD>)
HOOK(mkostemp64, makes_file<AT_FDCWD>)
HOOK(rename, renames<1>)
HOOK(renameat, renames<3>)
HOOK(renameat2, renames<3>)
HOOK(write, sends<Buffers::one>)
HOOK(send, sends<Buffers::one>)
HOOK(sendto, sends<Buffers::one>)
HOOK(writev, sends<Buffers::listed>)
HOOK(sendmsg, sends<Buffers::in_message>)
HOOK(sendfile, sends<Buffers::none>)
HOOK(sendfile64, sends<Buffers::none>)
HOOK(close, closes)
HOOK(fclose, closes_stream<FILE>)
HOOK(closedir, closes_stream<DIR>)

}  // namespace heapsoak::probe
