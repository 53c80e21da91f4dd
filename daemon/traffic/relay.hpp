#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "base/process.hpp"
#include "traffic/wire.hpp"

namespace heapsoak::traffic {

// Passes connections from a free loopback port to a program's, and keeps in memory what they carry.
class Relay {
 public:
  // At either, it records no more, and goes on passing.
  struct Limits {
    std::size_t bytes = 32 * mib;
    std::size_t messages = 50'000;  // of clients; a connection counts as one too
  };

  // It listens at once. Throws an Error.
  explicit Relay(Limits limits);
  Relay(const Relay&) = delete;
  ~Relay();

  int port() const { return port_; }
  // It runs in a thread of its own.
  void start(int programs_port);
  std::size_t messages() const { return messages_; }
  bool is_full() const { return is_full_; }
  void stop_recording() { is_full_ = true; }
  // Closes every connection.
  std::vector<Wire> finish();

 private:
  // One way of a connection.
  struct Flow {
    std::string unsent;
    bool has_ended = false;
    bool is_shut = false;
  };
  struct Link {
    Descriptor client;
    Descriptor server;
    Flow up;
    Flow down;
    std::optional<std::size_t> wire;
  };

  void run(int programs_port);
  void admit(int programs_port);
  void tend(Link& link);
  void pass_up(Link& link);
  void pass_down(Link& link);
  void break_off(Link& link, Ending ending);
  Wire* wire_of(const Link& link);
  void note_end(const Link& link, Ending ending);
  void count(std::size_t bytes, std::size_t messages);

  Limits limits_;
  int port_ = 0;
  Descriptor listener_;
  Pipe stop_;
  std::list<Link> links_;
  std::vector<Wire> wires_;
  std::size_t bytes_ = 0;
  std::atomic<std::size_t> messages_{0};
  std::atomic<bool> is_full_{false};
  std::thread thread_;
};

}  // namespace heapsoak::traffic
