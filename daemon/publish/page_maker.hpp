#pragma once

#include <deque>
#include <optional>

#include "publish/http_server.hpp"

namespace heapsoak {

// Makes the pages of one route, one at a time, and each once for all who wait for it. A fork of this process
// does that. It has a still copy of the run, so the loop goes on, and the memory that it takes goes with it.
class PageMaker {
 public:
  // It runs in the fork, so whatever it changes is lost. It gives the page in pieces.
  using Render = std::function<std::vector<std::string>()>;

  PageMaker(EventLoop& loop, std::string content_type, Callback before_fork)
      : loop_(loop),
        content_type_(std::move(content_type)),
        before_fork_(std::move(before_fork)),
        rest_(loop) {}
  PageMaker(const PageMaker&) = delete;
  ~PageMaker();

  // Requests with the same `key` may get the same page.
  void ask(const std::string& key, Render render, HttpReply reply);

 private:
  struct Order {
    std::string key;
    Render render;
    std::vector<HttpReply> waiting;
  };

  void make_next();
  void deliver(const HttpResponse& response);

  EventLoop& loop_;
  std::string content_type_;
  Callback before_fork_;
  std::deque<Order> orders_;
  pid_t child_ = 0;
  std::optional<PipeReader> reader_;
  bool is_busy_ = false;
  Duration began_{};
  Timer rest_;
};

}  // namespace heapsoak
