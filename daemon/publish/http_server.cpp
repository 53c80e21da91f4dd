#include "publish/http_server.hpp"

#include <utility>
// Asio 1.74 needs <utility> first.
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>
#include <list>
#include <set>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

namespace http = boost::beast::http;
using boost::asio::ip::tcp;
using boost::system::error_code;

// For a request to arrive, or its answer to be taken. It is above the usual scrape intervals, so that
// Prometheus can keep its connection.
constexpr Duration client_timeout = std::chrono::seconds(90);

// Clients that take a page slowly, or not at all, may keep so much of older pages in memory.
constexpr std::size_t most_bytes_being_sent = 64 * mib;

using HostHandler = std::function<void(std::string_view host, const HttpRequest&, const HttpReply&)>;

// Without a port, brackets or a final dot.
std::string name_in_host(std::string_view host) {
  if (host.starts_with('[')) return lowercase(host.substr(1, host.find(']') - 1));
  if (std::ranges::count(host, ':') == 1) host = host.substr(0, host.find(':'));
  return lowercase(host.substr(0, host.size() - (host.ends_with('.') ? 1 : 0)));
}

// A web page can have its own name resolve to 127.0.0.1, and so read from here. Its requests still bear that
// name.
bool is_own_host(std::string_view host, const std::vector<std::string>& allowed) {
  const std::string name = name_in_host(host);
  error_code not_an_address;
  return name.empty() || name == "localhost" ||
         boost::asio::ip::make_address(name, not_an_address).is_loopback() ||
         std::ranges::count(allowed, name, name_in_host) > 0;
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(EventLoop& loop, tcp::socket socket, HostHandler handler)
      : socket_(std::move(socket)), timeout_(loop), handler_(std::move(handler)) {}

  void read() {
    timeout_.after(client_timeout, [this] { close(); });
    request_.emplace();
    http::async_read_header(
        socket_, buffer_, *request_, [self = shared_from_this()](const error_code& error, std::size_t) {
          if (!self->socket_.is_open()) return;
          if (!error) return self->answer();
          const bool malformed =
              error.category() == http::make_error_code(http::error::bad_method).category() &&
              error != http::error::end_of_stream && error != http::error::partial_message;
          if (malformed) self->write({.status = 400, .body = "The request cannot be read.\n"}, false);
        });
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

  bool has_been_answered() const { return answered_; }
  Descriptor release_if_held() { return Descriptor(is_held_ && socket_.is_open() ? socket_.release() : -1); }
  // Empty once it is sent.
  std::string_view body() const { return socket_.is_open() ? sending_.body : ""; }
  Duration sending_since() const { return sending_since_; }

 private:
  void answer() {
    const auto& request = request_->get();
    // A body is never read, so nothing can follow it on this connection.
    const bool keep_alive = request.keep_alive() && request_->is_done();
    if (request.method() != http::verb::get && request.method() != http::verb::head) {
      return write({.status = 405, .body = "Every route is read-only.\n"}, keep_alive);
    }
    const std::string_view target(request.target().data(), request.target().size());
    const auto host = request[http::field::host];
    const std::size_t mark = std::min(target.find('?'), target.size());
    answered_ = true;
    handler_(
        {host.data(), host.size()},
        {std::string(target.substr(0, mark)), std::string(target.substr(std::min(mark + 1, target.size())))},
        [self = shared_from_this(), keep_alive](const HttpResponse& reply) {
          self->write(reply, keep_alive);
        });
  }

  // Until it is released or times out, or its client goes.
  void hold() {
    socket_.async_wait(tcp::socket::wait_read, [self = shared_from_this()](const error_code&) {});
  }

  void write(const HttpResponse& reply, bool keep_alive) {
    answered_ = true;
    is_held_ = reply.is_held;
    if (is_held_) return hold();
    sending_ = reply;
    sending_since_ = monotonic_now();
    response_ = {};
    response_.result(reply.status);
    response_.set(http::field::content_type, reply.content_type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    if (reply.status == 405) response_.set(http::field::allow, "GET, HEAD");
    response_.keep_alive(keep_alive);
    response_.content_length(reply.body.size());
    if (request_->get().method() != http::verb::head)
      response_.body() = {reply.body.data(), reply.body.size()};
    // A client that takes much at once would keep the loop from all else.
    serializer_.emplace(response_).limit(64 * kib);
    http::async_write(socket_, *serializer_,
                      [self = shared_from_this(), keep_alive](const error_code& error, std::size_t) {
                        self->sending_ = {};
                        if (!error && keep_alive) self->read();
                      });
  }

  tcp::socket socket_;
  Timer timeout_;
  HostHandler handler_;
  boost::beast::flat_buffer buffer_{16 * kib};
  std::optional<http::request_parser<http::empty_body>> request_;
  http::response<http::span_body<const char>> response_;
  std::optional<http::response_serializer<http::span_body<const char>>> serializer_;
  HttpResponse sending_;
  Duration sending_since_{};
  bool answered_ = false;
  bool is_held_ = false;
};

}  // namespace

struct HttpServer::Listener : std::enable_shared_from_this<Listener> {
  explicit Listener(EventLoop& event_loop)
      : loop(event_loop), acceptor(event_loop.context()), pause(event_loop) {}

  error_code listen(const tcp::endpoint& endpoint) {
    error_code error;
    acceptor.close(error);
    acceptor.open(endpoint.protocol(), error);
    if (!error) acceptor.set_option(tcp::acceptor::reuse_address(true), error);
    if (!error) acceptor.bind(endpoint, error);
    if (!error) acceptor.listen(tcp::acceptor::max_listen_connections, error);
    return error;
  }

  void accept() {
    acceptor.async_accept([weak = weak_from_this()](const error_code& error, tcp::socket socket) {
      const std::shared_ptr<Listener> self = weak.lock();
      if (!self) return;
      // Out of descriptors, trying again at once would spin.
      if (error)
        return self->pause.after(std::chrono::milliseconds(100),
                                 [listener = self.get()] { listener->accept(); });
      self->admit(std::make_shared<Connection>(self->loop, std::move(socket), self->handler));
      self->accept();
    });
  }

  // When full, the oldest connection that never asked for anything goes, or else the oldest of all.
  void admit(const std::shared_ptr<Connection>& connection) {
    connections.remove_if([](const auto& each) { return each.expired(); });
    if (connections.size() >= most_connections) {
      auto oldest = std::ranges::find_if(connections,
                                         [](const auto& each) { return !each.lock()->has_been_answered(); });
      if (oldest == connections.end()) oldest = connections.begin();
      oldest->lock()->close();
      connections.erase(oldest);
    }
    connections.push_back(connection);
    connection->read();
  }

  // The two newest pages stay, however large.
  void drop_slowest_readers() {
    std::vector<std::shared_ptr<Connection>> readers;
    for (const auto& each : connections) {
      if (auto reader = each.lock(); reader && !reader->body().empty()) readers.push_back(std::move(reader));
    }
    std::ranges::sort(readers, std::greater(), &Connection::sending_since);
    std::set<const char*> kept;
    std::size_t bytes = 0;
    for (const auto& reader : readers) {
      if (kept.contains(reader->body().data())) continue;
      if (kept.size() >= 2 && bytes + reader->body().size() > most_bytes_being_sent) {
        reader->close();
        continue;
      }
      kept.insert(reader->body().data());
      bytes += reader->body().size();
    }
  }

  EventLoop& loop;
  tcp::acceptor acceptor;
  Timer pause;
  HostHandler handler;
  std::list<std::weak_ptr<Connection>> connections;
};

HttpServer::HttpServer(EventLoop& loop, const ListenAddress& address, bool may_move,
                       std::vector<std::string> allowed_hosts, Handler handler)
    : listener_(std::make_shared<Listener>(loop)) {
  error_code error;
  const auto found = tcp::resolver(loop.context()).resolve(address.host, "0", tcp::resolver::passive, error);
  if (!error) {
    tcp::endpoint endpoint = found.begin()->endpoint();
    // "localhost" can stand for an IPv6 address too, on a machine that has none.
    for (const auto& entry : found) {
      if (entry.endpoint().address().is_v4()) endpoint = entry.endpoint();
    }
    error = listener_->listen({endpoint.address(), address.port});
    if (error == boost::asio::error::address_in_use && may_move && !address.asked_for) {
      error = listener_->listen({endpoint.address(), 0});
    }
  }
  if (error) {
    fail("cannot listen on {}:{}: {}; choose another address with --listen, or --listen off", address.host,
         address.port, error.message());
  }
  allowed_hosts.push_back(address.host);
  listener_->handler = [is_local = listener_->acceptor.local_endpoint().address().is_loopback(),
                        allowed = std::move(allowed_hosts), listener = listener_.get(),
                        answer = std::move(handler)](std::string_view host, const HttpRequest& request,
                                                     const HttpReply& reply) {
    listener->drop_slowest_readers();
    if (!is_local || is_own_host(host, allowed)) return answer(request, reply);
    reply({.status = 403,
           .body = "This server listens on loopback, and the request names another host. "
                   "To allow that, start heapsoak with --allow-host NAME.\n"});
  };
  listener_->accept();
}

HttpServer::~HttpServer() {
  for (const auto& each : listener_->connections) {
    if (const auto connection = each.lock()) connection->close();
  }
}

std::vector<Descriptor> HttpServer::release_held() {
  std::vector<Descriptor> sockets;
  for (const auto& each : listener_->connections) {
    const auto connection = each.lock();
    if (Descriptor socket = connection ? connection->release_if_held() : Descriptor())
      sockets.push_back(std::move(socket));
  }
  return sockets;
}

std::uint16_t HttpServer::port() const { return listener_->acceptor.local_endpoint().port(); }

std::string HttpServer::url() const {
  const auto address = listener_->acceptor.local_endpoint().address();
  return fmt::format("http://{}:{}", address.is_v6() ? "[" + address.to_string() + "]" : address.to_string(),
                     port());
}

}  // namespace heapsoak
