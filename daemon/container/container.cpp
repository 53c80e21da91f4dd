#include "container/container.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "container/keeper_protocol.hpp"

namespace heapsoak::container {
namespace {

constexpr Duration longest_removal = std::chrono::seconds(60);

std::string path_of(const Descriptor& descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor.get());
}

Descriptor open_door(const fs::path& folder) {
  // A socket's path has to be short.
  const Descriptor place(::open(folder.c_str(), O_PATH | O_CLOEXEC));
  const fs::path path = fs::path(path_of(place)) / door_name;
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor door(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (::bind(door.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(path.c_str(), 0666) != 0 || ::listen(door.get(), 1) != 0)
    fail_errno("cannot listen in {}", folder.string());
  return door;
}

std::string flag_of(const Mount& mount) {
  const std::string source = fs::canonical(mount.source);
  if (source.find(':') != std::string::npos || mount.target.native().find(':') != std::string::npos)
    fail("{} cannot be mounted in a container, since its path has a colon", source);
  return fmt::format("--volume={}:{}{}", source, mount.target.string(), mount.is_writable ? "" : ":ro");
}

}  // namespace

Container::Container(Words engine, const std::string& image, const std::string& user,
                     const fs::path& private_folder, std::vector<Mount> mounts)
    : engine_(std::move(engine)),
      name_(fmt::format("{}-{}", folder_.path().parent_path().filename().string(), ::getpid())),
      door_(open_door(folder_.path())),
      client_output_(make_memory_file("heapsoak-engine-output")) {
  Words words = engine_;
  words.insert(words.end(),
               {"run", "--rm", "--name=" + name_, "--init=false", "--no-healthcheck",
                "--security-opt=label=disable", "--entrypoint=" + (own_folder / "heapsoak-keeper").string()});
  if (!user.empty()) words.push_back("--user=" + user);
  mounts.insert(mounts.end(), {{private_folder, own_folder}, {folder_.path(), door_folder}});
  std::ranges::transform(mounts, std::back_inserter(words), flag_of);
  // An engine adds the image's own command unless it is given one.
  words.insert(words.end(), {image, "keep"});
  client_ = start_detached(words, -1, client_output_.get(), client_output_.get());
}

Container::~Container() {
  const Duration deadline = monotonic_now() + longest_removal;
  while (!close() && monotonic_now() < deadline) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  if (client_status_ == 0) return;
  Words words = engine_;
  words.insert(words.end(), {"rm", "--force", name_});
  try {
    ::waitpid(start_detached(words, -1, -1, -1), nullptr, 0);
  } catch (const Error&) {
    // Then the engine has gone.
  }
}

bool Container::has_client_ended() {
  if (int status = 0; !client_status_ && ::waitpid(client_, &status, WNOHANG) != 0) client_status_ = status;
  return client_status_.has_value();
}

bool Container::close() {
  door_ = {};
  // A fork of this process may have it too.
  ::shutdown(channel_.get(), SHUT_RDWR);
  return has_client_ended();
}

bool Container::is_up(int patience_ms) {
  if (channel_) return true;
  const std::string engine = fs::path(engine_.front()).filename();
  if (pollfd waiting{door_.get(), POLLIN}; ::poll(&waiting, 1, patience_ms) <= 0) {
    if (!has_client_ended()) return false;
    OutputTail said;
    said.append(mask_secrets(try_read_file(path_of(client_output_)).value_or("")));
    fail("`{} run` {}: {}", engine, describe_exit(*client_status_), said.text());
  }
  channel_ = Descriptor(::accept4(door_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  door_ = {};
  const int on = 1;
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::setsockopt(channel_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      ::getsockopt(channel_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    fail_errno("cannot talk to the container");
  if (peer.pid == 0)
    fail("{} runs its containers out of heapsoak's sight; run heapsoak with the host's process ids", engine);
  keeper_ = peer.pid;
  root_ = Descriptor(ask_for_descriptor(channel_.get(), {Ask::root}));
  return true;
}

fs::path Container::root() const { return path_of(root_); }

Descriptor Container::make_socket(int family, int type, int protocol) const {
  return Descriptor(ask_for_descriptor(channel_.get(), {Ask::socket, {family, type, protocol}}));
}

Descriptor Container::make_channel() const {
  std::array<int, 2> ends{-1, -1};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_errno("cannot talk to the container");
  const Descriptor theirs(ends[1]);
  if (send_packet(channel_.get(), {{Ask::channel}, "", {theirs.get()}})) receive_packet(channel_.get());
  return Descriptor(ends[0]);
}

Container::Process Container::start(const Words& words, const Words& settings, int output, int ends) const {
  std::string text;
  for (const std::string& word : words) text += word + '\0';
  for (const std::string& setting : settings) text += setting + '\0';
  if (text.size() > longest_text)
    fail("the command and the variables of a container can be at most {} long", format_bytes(longest_text));
  // So that any user can open /dev/stdout.
  ::fchmod(output, 0666);
  const bool is_sent =
      send_packet(channel_.get(), {{Ask::start, {static_cast<int>(words.size())}}, text, {output, ends}});
  const std::optional<Packet> child = is_sent ? receive_packet(channel_.get()) : std::nullopt;
  const std::optional<Packet> reply = child ? receive_packet(channel_.get()) : std::nullopt;
  if (!reply) fail("the container has ended");
  if (const int error = reply->head.numbers[0]; error != 0)
    fail("cannot start {} in the container: {}", words.front(), std::strerror(error));
  return {child->sender, child->head.numbers[1]};
}

void Container::signal(pid_t inner_id, int signal) const {
  if (inner_id != 0 && send_packet(channel_.get(), {{Ask::signal, {inner_id, signal}}}))
    receive_packet(channel_.get());
}

std::optional<std::string> Container::failure_of(const Words& words, const Variables& variables) const {
  constexpr int longest_run_ms = 30'000;
  const Descriptor output = make_memory_file("heapsoak-output");
  Pipe ends;
  std::optional<std::string> refusal;
  Words settings;
  for (const auto& [name, value] : variables) settings.push_back(fmt::format("{}={}", name, value));
  try {
    start(words, settings, output.get(), ends.write.get());
  } catch (const Error& error) {
    refusal = error.what();
  }
  ends.write = {};
  int status = SIGKILL;
  for (EndNotice notice;; status = notice.status) {
    if (pollfd waiting{ends.read.get(), POLLIN}; ::poll(&waiting, 1, longest_run_ms) == 0)
      signal(-1, SIGKILL);
    if (::read(ends.read.get(), &notice, sizeof notice) != sizeof notice) break;
  }
  if (refusal) return refusal;
  const std::string printed = try_read_file(path_of(output)).value_or("");
  // The loader only complains of a file that it cannot preload.
  if (status == 0 && printed.find("cannot be preloaded") == std::string::npos) return std::nullopt;
  return printed.empty() ? "it " + describe_exit(status) : printable(printed.substr(0, printed.find('\n')));
}

}  // namespace heapsoak::container
