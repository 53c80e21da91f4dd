#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/passing_folder.hpp"

namespace heapsoak::container {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

// Where heapsoak's private folder is in each.
inline const fs::path own_folder = "/.heapsoak/own";

struct Mount {
  fs::path source;
  fs::path target;
  bool is_writable = false;
};

// A container whose first process is heapsoak's keeper, and which runs nothing else until it is asked to. The
// engine removes it when this is destroyed or its process dies.
class Container {
 public:
  struct Process {
    pid_t pid = 0;
    pid_t inner_id = 0;
  };

  // `engine` is its program's path and its flags. Without a `user`, it has the image's.
  Container(Words engine, const std::string& image, const std::string& user, const fs::path& private_folder,
            std::vector<Mount> mounts);
  Container(const Container&) = delete;
  ~Container();

  // Waits for up to that many milliseconds. Throws an Error if the engine has failed. All below need it.
  bool is_up(int patience_ms = 0);
  // Ends all that runs in it, and gives true once the engine has removed it.
  bool close();

  pid_t keeper() const { return keeper_; }
  // It opens the container's root folder, also after its end.
  fs::path root() const;
  // Of its network. Invalid if it has ended.
  Descriptor make_socket(int family, int type, int protocol) const;
  // On which another process can ask the keeper.
  Descriptor make_channel() const;

  // `settings`, as NAME=VALUE, go on top of the image's variables. Both descriptors are the writing ends of
  // pipes. Only one program runs at a time. Throws an Error if it cannot be executed.
  Process start(const Words& words, const Words& settings, int output, int ends) const;
  // -1 stands for all but the keeper.
  void signal(pid_t inner_id, int signal) const;
  // Runs a brief program to its end. Nothing if it succeeds, and otherwise the first line that says why not.
  std::optional<std::string> failure_of(const Words& words, const Variables& variables) const;

 private:
  bool has_client_ended();

  Words engine_;
  PassingFolder folder_{PassingFolder::Access::shared};
  std::string name_;
  Descriptor door_;
  Descriptor channel_;
  Descriptor root_;
  Descriptor client_output_;
  pid_t client_ = 0;
  std::optional<int> client_status_;
  pid_t keeper_ = 0;
};

}  // namespace heapsoak::container
