#pragma once

#include "config/plan.hpp"
#include "supervisor/process/event_loop.hpp"

namespace heapsoak {

struct HttpResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string_view body;  // a literal, or in `owner`
  std::shared_ptr<const void> owner;
  bool is_held = false;  // then nothing is sent, and the client waits for `release_held`
};

struct HttpRequest {
  std::string path;
  std::string query;  // still encoded
};

// It may be called later, and does nothing if its client has gone.
using HttpReply = std::function<void(const HttpResponse&)>;

// Answers GET and HEAD on the event loop. No client can make it, or another client, wait.
class HttpServer {
 public:
  static constexpr std::size_t most_connections = 128;

  using Handler = std::function<void(const HttpRequest&, const HttpReply&)>;

  // Takes the port now, and answers once the loop runs. If the default address is taken, and
  // `may_move` is set, it takes a free port instead. On loopback it refuses a request for any other host than
  // itself and `allowed_hosts`.
  HttpServer(EventLoop& loop, const ListenAddress& address, bool may_move,
             std::vector<std::string> allowed_hosts, Handler handler);
  ~HttpServer();

  std::vector<Descriptor> release_held();

  std::uint16_t port() const;
  std::string url() const;

 private:
  struct Listener;
  std::shared_ptr<Listener> listener_;
};

}  // namespace heapsoak
