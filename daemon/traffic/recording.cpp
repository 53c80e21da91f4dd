#include "traffic/recording.hpp"

#include <list>
#include <map>

#include "traffic/logins.hpp"
#include "traffic/variables.hpp"

namespace heapsoak::traffic {
namespace {

constexpr std::size_t most_moves_at_once = 256;
constexpr std::size_t longest_opening = 256;
// A client that has not waited this long for a reply has not asked for one.
constexpr Duration shortest_wait_for_reply = std::chrono::milliseconds(200);

struct Exchange {
  Request request;
  std::string reply;
};

bool is_tls(const Wire& wire) { return wire.sent.bytes.starts_with("\x16\x03"); }

bool has_client_left(const Wire& wire) {
  return wire.ending == Ending::client_closed || wire.ending == Ending::client_reset;
}

// Each turn is what the client says before the server next does. The first is empty if the server greets.
Request turns_of(const Wire& wire, const Protocol& protocol) {
  Request request{.protocol = &protocol, .parts = {Part{}}, .began = wire.opened_at, .ended = wire.ended_at};
  auto reply = wire.received.chunks.begin();
  std::size_t heard = 0;
  Duration said_at = wire.opened_at;
  const auto hear_until = [&](Duration time) {
    for (; reply != wire.received.chunks.end() && reply->time <= time; ++reply) {
      if (request.parts.size() == 1) request.parts.push_back({.role = Part::Role::turn});
      Await& await = request.parts.back().await;
      await = {await.bytes + reply->end - std::exchange(heard, reply->end), reply->time - said_at};
    }
  };
  for (std::size_t said = 0; const Stream::Chunk& chunk : wire.sent.chunks) {
    hear_until(chunk.time);
    if (request.parts.size() == 1 || request.parts.back().await.bytes > 0)
      request.parts.push_back({.role = Part::Role::turn, .is_optional = true, .has_fixed_length = true});
    request.parts.back().text += wire.sent.bytes.substr(said, chunk.end - said);
    said = chunk.end;
    said_at = chunk.time;
  }
  hear_until(Duration::max());
  request.resets = wire.ending == Ending::client_reset;
  request.status = wire.received.bytes.empty() ? 0 : 1;
  return request;
}

std::vector<Exchange> requests_of(const Wire& wire, const Protocol& protocol, std::size_t most) {
  std::vector<Exchange> all;
  for (std::size_t used = 0; used < wire.sent.bytes.size() && all.size() < most;) {
    std::optional<Message> message = protocol.read_request(std::string_view(wire.sent.bytes).substr(used));
    if (!message) break;
    const Duration began = wire.sent.time_of(used);
    used += message->length;
    all.push_back({{.protocol = &protocol,
                    .parts = std::move(message->parts),
                    .began = began,
                    .ended = began,
                    .waits = message->is_silent ? Request::Waits::not_at_all : Request::Waits::for_reply}});
  }
  return all;
}

// Gives each request the next reply that began after it did. Any before that is news that nobody has asked
// for.
void pair_with_replies(const Wire& wire, std::vector<Exchange>& all) {
  const Stream& received = wire.received;
  std::size_t used = 0;
  for (auto each = all.begin(); each != all.end(); ++each) {
    Request& request = each->request;
    if (request.waits == Request::Waits::not_at_all) continue;
    const auto next = std::next(each);
    while (used < received.bytes.size() && request.status == 0) {
      const Duration came = received.time_of(used);
      // Its client went on after a long time without a reply.
      if (next != all.end() && came > next->request.began &&
          next->request.began - request.began > shortest_wait_for_reply)
        break;
      std::optional<Reply> reply =
          request.protocol->read_reply(std::string_view(received.bytes).substr(used),
                                       request.parts.front().text, wire.ending == Ending::server_closed);
      if (!reply) break;
      used += reply->length;
      if (came < request.began) continue;
      request.status = reply->status;
      request.ended = received.time_of(used - 1);
      each->reply = std::move(reply->text);
    }
    if (request.status == 0 && next != all.end()) request.waits = Request::Waits::not_at_all;
  }
}

std::vector<Exchange> exchanges_of(const Wire& wire, std::size_t most) {
  const Protocol& protocol =
      **std::ranges::find_if(all_protocols, [&](const Protocol* each) { return each->recognises(wire); });
  if (protocol.read_request == nullptr)
    return wire.ending == Ending::cut ? std::vector<Exchange>()
                                      : std::vector{Exchange{turns_of(wire, protocol)}};
  std::vector<Exchange> all = requests_of(wire, protocol, most);
  pair_with_replies(wire, all);
  while (wire.ending == Ending::cut && !all.empty() && all.back().request.status == 0) all.pop_back();
  if (all.empty() || !has_client_left(wire)) return all;
  Request& last = all.back().request;
  if (last.status != 0 && last.ended > wire.ended_at) last.waits = Request::Waits::half_closed;
  if (last.status == 0 && last.waits == Request::Waits::for_reply) {
    last.waits = Request::Waits::briefly;
    last.ended = wire.ended_at;
  }
  last.resets = wire.ending == Ending::client_reset;
  return all;
}

// A step's name may cut a secret short, and it could then not be found there.
std::vector<Part> starred(std::vector<Part> turns, const Secrets& secrets) {
  const auto first = std::ranges::find_if(turns, [](const Part& each) { return !each.text.empty(); });
  if (first == turns.end()) return turns;
  const std::string said = first->text;
  const auto star = [&](const std::string& secret) {
    if (secret.size() < shortest_credential) return;
    for (std::size_t at = 0; (at = said.find(secret, at)) != std::string::npos; ++at)
      first->text.replace(at, secret.size(), secret.size(), '*');
  };
  std::ranges::for_each(secrets.values, star);
  for (const auto& each : secrets.variables) star(each.second);
  star(password_in(said));
  for (const auto& each : named_secrets_in(said.substr(0, longest_opening))) star(each.first);
  return turns;
}

void name_steps_of(Recording& recording, const Secrets& secrets) {
  std::vector<std::string> names(recording.requests.size());
  for (const Protocol* protocol : all_protocols) {
    std::vector<std::size_t> places;
    std::vector<const std::vector<Part>*> own;
    std::list<std::vector<Part>> masked;
    for (std::size_t place = 0; place < names.size(); ++place) {
      if (recording.requests[place].protocol != protocol) continue;
      places.push_back(place);
      const std::vector<Part>& parts = recording.requests[place].parts;
      own.push_back(protocol == &opaque_protocol ? &masked.emplace_back(starred(parts, secrets)) : &parts);
    }
    for (std::size_t index = 0; std::string & name : protocol->name_steps(own))
      names[places[index++]] = std::move(name);
  }
  // A client that leaves early makes a step of its own, under the same name.
  std::map<std::pair<std::string, bool>, std::size_t> steps;
  for (std::size_t place = 0; Request & request : recording.requests) {
    const auto [step, is_new] =
        steps.try_emplace({names[place], request.waits == Request::Waits::briefly}, steps.size());
    if (is_new) recording.steps.push_back(names[place]);
    request.step = step->second;
    ++place;
  }
}

void note_pauses(Recording& recording) {
  std::vector<Request>& requests = recording.requests;
  for (const std::vector<std::size_t>& session : recording.connections) {
    for (std::size_t place = 0; place < session.size(); ++place) {
      const std::size_t next = place + 1 < session.size() ? session[place + 1] : session[place] + 1;
      Request& request = requests[session[place]];
      if (next < requests.size()) request.pause = requests[next].began - request.ended;
    }
  }
}

std::size_t most_at_once_in(const Recording& recording) {
  std::size_t most = 1;
  std::map<std::size_t, Duration> busy_until;  // by connection
  for (const Request& request : recording.requests) {
    std::erase_if(busy_until, [&](const auto& each) { return each.second <= request.began; });
    busy_until[request.connection] = request.ended;
    most = std::max(most, busy_until.size());
    if (most == most_moves_at_once) break;
  }
  return most;
}

}  // namespace

Recording read_recording(const std::vector<Wire>& wires, const Given& given, std::size_t most_requests) {
  Recording recording;
  std::vector<Exchange> all;
  for (const Wire& wire : wires) {
    recording.encrypted_connections += is_tls(wire) ? 1 : 0;
    if (is_tls(wire)) continue;
    for (Exchange& each : exchanges_of(wire, most_requests)) {
      each.request.connection = recording.connections.size();
      all.push_back(std::move(each));
    }
    recording.connections.emplace_back();
  }
  std::ranges::stable_sort(all, {}, [](const Exchange& each) { return each.request.began; });
  all.resize(std::min(all.size(), most_requests));
  std::vector<std::string> replies;
  for (Exchange& each : all) {
    recording.connections[each.request.connection].push_back(recording.requests.size());
    recording.length = std::max(recording.length, each.request.ended - all.front().request.began);
    recording.requests.push_back(std::move(each.request));
    replies.push_back(std::move(each.reply));
  }
  name_steps_of(recording, given.secrets);
  note_pauses(recording);
  recording.most_at_once = most_at_once_in(recording);
  find_variables(recording, replies, given);
  return recording;
}

}  // namespace heapsoak::traffic
