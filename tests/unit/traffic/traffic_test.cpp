#include <fmt/format.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.hpp"
#include "traffic/loopback.hpp"
#include "traffic/relay.hpp"
#include "traffic/replayer.hpp"
#include "traffic/reproducer.hpp"
#include "traffic/stories.hpp"
#include "traffic/variables.hpp"

namespace heapsoak::traffic {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;
using testing::SizeIs;

using Dialogue = std::vector<std::pair<std::string, std::string>>;

struct Tape {
  std::vector<Wire> wires;
  Duration now{};

  Tape& add(const Dialogue& dialogue, Ending ending = Ending::client_closed) {
    Wire& wire = wires.emplace_back(Wire{.opened_at = now += 1ms, .ending = ending});
    for (const auto& [request, reply] : dialogue) {
      if (!request.empty()) wire.sent.append(request, now += 1ms);
      if (!reply.empty()) wire.received.append(reply, now += 1ms);
    }
    wire.ended_at = now += 1ms;
    return *this;
  }
  Tape& pause(Duration time) {
    now += time;
    return *this;
  }
  Recording read(const Places& places = {}, const Secrets& secrets = {}) const {
    return read_recording(wires, {4321, places, secrets}, 1000);
  }
};

std::string request(const std::string& start, const std::string& headers = "", const std::string& body = "") {
  return fmt::format("{} HTTP/1.1\r\nHost: 127.0.0.1:4321\r\n{}{}\r\n{}", start, headers,
                     body.empty() ? "" : fmt::format("Content-Length: {}\r\n", body.size()), body);
}

std::string reply(const std::string& body = "ok", const std::string& headers = "") {
  return fmt::format("HTTP/1.1 200 OK\r\n{}Content-Length: {}\r\n\r\n{}", headers, body.size(), body);
}

Script script_of(const std::vector<std::size_t>& items) {
  Script script{{Scene()}};
  for (const std::size_t item : items) script.scenes[0].push_back({item});
  return script;
}

std::vector<Variable> variables_of(const Recording& recording, std::size_t item) {
  std::vector<Variable> all;
  for (const std::size_t each : recording.requests.at(item).variables)
    all.push_back(recording.variables[each]);
  return all;
}

TEST(Steps, OfHttpAreAMethodAndARouteWithIdsFolded) {
  Tape tape;
  for (const char* start : {"GET /v2/orders/17", "GET /v2/orders/9?page=2", "DELETE /v2/orders/17",
                            "GET /r17/", "GET /", "GET /files/3f2504e0-4f89-41d3-9a0c-0305e82c3301/raw"})
    tape.add({{request(start), reply()}});
  for (char letter = 'a'; letter < 'm'; ++letter)
    tape.add(
        {{request(fmt::format("GET /users/{}nn", letter)), reply()}, {request("GET /users/me"), reply()}});
  EXPECT_THAT(tape.read().steps,
              ElementsAre("GET /v2/orders/{id}", "DELETE /v2/orders/{id}", "GET /r17/", "GET /",
                          "GET /files/{id}/raw", "GET /users/{id}", "GET /users/me"));
}

TEST(Steps, OfRedisAndOfLinesAreCommandsThoughTheyArePipelined) {
  const Recording recording =
      Tape()
          .add({{"*3\r\n$3\r\nset\r\n$1\r\nk\r\n$4\r\na\r\nb\r\n*2\r\n$6\r\nCLIENT\r\n$2\r\nid\r\n",
                 "+OK\r\n-ERR no\r\n"}})
          .add({{"set k 0 0 5 noreply\r\nget x\r\nget k\r\n", "VALUE k 0 5\r\nEND\r\n\r\nEND\r\n"},
                {"mg k v\r\n", "EN\r\n"}})
          .read();
  EXPECT_THAT(recording.steps, ElementsAre("SET", "CLIENT ID", "set", "get", "mg"));
  ASSERT_THAT(recording.requests, SizeIs(5));
  EXPECT_NE(recording.requests[0].status, recording.requests[1].status);
  EXPECT_EQ(recording.requests[2].waits, Request::Waits::not_at_all);
  EXPECT_EQ(line_protocol.compose(recording.requests[2].parts), "set k 0 0 5 noreply\r\nget x\r\n");
}

TEST(Steps, OfOtherProtocolsAreSortsOfConnectionAndTlsIsLeftOut) {
  Tape tape;
  for (char id = 'a'; id < 'm'; ++id) tape.add({{"\x10\0"s + id, "\x20"}, {"\xe0", ""}});
  const Recording recording = tape.add({{"\x16\x03\x01", "\x16"}}).add({}).read();
  EXPECT_THAT(recording.steps, ElementsAre(R"(a connection of 2 messages that opens with "\x10\x00?")",
                                           "a connection that sends nothing"));
  EXPECT_EQ(recording.encrypted_connections, 1);
}

TEST(Steps, TellAClientThatLeavesEarlyFromTheEndOfTheRecording) {
  const Recording recording =
      Tape()
          .add({{request("GET /slow"), reply()}})
          .add({{request("GET /slow"), "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"}})
          .add({{request("GET /slow"), ""}}, Ending::cut)
          .read();
  ASSERT_THAT(recording.requests, SizeIs(2));
  EXPECT_EQ(recording.requests[1].waits, Request::Waits::briefly);
  EXPECT_NE(recording.requests[0].step, recording.requests[1].step);
}

TEST(Http, IsSentAgainAsItCame) {
  for (const std::string& bytes :
       {request("GET /a//b/?flag&x=1&y=", "Accept: */*\r\n"), request("POST /", "", "a\r\n\r\nb\0c"s),
        request("PUT /a", "Transfer-Encoding: chunked\r\n") + "3\r\nabc\r\n0\r\n\r\n"}) {
    const Recording recording = Tape().add({{bytes, "HTTP/1.1 100 Continue\r\n\r\n" + reply()}}).read();
    EXPECT_EQ(http_protocol.compose(recording.requests.at(0).parts), bytes);
    EXPECT_EQ(recording.requests[0].status, 200);
  }
}

TEST(Protocols, TakeNoPartOfARequestForAWholeOne) {
  for (const auto& [protocol, bytes] :
       {std::pair(&http_protocol, request("POST /a?b=1", "", "body")),
        {&http_protocol, "POST / HTTP/1.1\r\nContent-Length: 99999999999999\r\n\r\nab"},
        {&redis_protocol, "*2\r\n$3\r\nGET\r\n$2147483647\r\nab"},
        {&redis_protocol, "*-5\r\n*"},
        {&line_protocol, "set k 0 0 4294967295\r\nab"}}) {
    for (std::size_t length = 0; length < bytes.size(); ++length)
      EXPECT_FALSE(protocol->read_request(bytes.substr(0, length))) << bytes.substr(0, length);
  }
  const std::string upload = request("PUT /", "", "body");
  EXPECT_EQ(Tape().add({{upload.substr(0, upload.size() - 1), ""}}).read().requests.at(0).protocol,
            &opaque_protocol);
}

TEST(Values, AreNewWhereTheLoadMadeThemAndStayInItsRange) {
  Tape tape;
  Random random(1);
  for (int count = 0; count < 40; ++count) {
    tape.add({{request(fmt::format("GET /counted/{}", 500 + count)), reply()},
              {request(fmt::format("GET /drawn/user{}", 100000 + random.next() % 9000)), reply()},
              {request(fmt::format("GET /few/{}?page=1", count % 3)), reply()},
              {request("POST /notes", "", fmt::format(R"({{"name": "{:016x}"}})", random.next())), reply()}});
  }
  const Recording recording = tape.read();
  EXPECT_GT(std::stoll(make_up(variables_of(recording, 0).at(0), random)), 539);
  EXPECT_THAT(make_up(variables_of(recording, 1).at(0), random), MatchesRegex("user10[0-8][0-9]{3}"));
  EXPECT_THAT(variables_of(recording, 2), IsEmpty());
  EXPECT_THAT(make_up(variables_of(recording, 3).at(0), random), MatchesRegex("[0-9a-f]{16}"));
}

TEST(Values, LeaveAloneTheWordsThatFollowOneOfChangingShape) {
  Tape tape;
  Random random(1);
  for (int count = 0; count < 40; ++count)
    tape.add({{fmt::format("\x01{:08x}{}{:08x} protocol", random.next() >> 32, count % 3 == 0 ? "0" : "/",
                           random.next() >> 32),
               "\x02"}});
  const Recording recording = tape.read();
  for (std::size_t item = 0; item < 40; ++item) {
    const std::vector<Part> parts = parts_of(recording, {item}, [](std::size_t) { return "new"; });
    EXPECT_THAT(parts.back().text, MatchesRegex("\x01new(/new)? protocol"));
  }
}

Tape shopping() {
  Tape tape;
  for (int count = 1; count <= 10; ++count) {
    const std::string cookie = fmt::format("Cookie: theme=dark; sid=a8f3c2d1e{}\r\n", count);
    tape.add({{request("POST /login", "", "user=ann&password=open%20sesame"),
               reply("", fmt::format("Set-Cookie: sid=a8f3c2d1e{}; Path=/\r\n", count))}});
    tape.add({{request("POST /items", cookie), reply(fmt::format(R"({{"size":3,"id":{}}})", count))}});
    tape.add({{request("GET /other?api_key=k3yk3y", "Authorization: Bearer t0k3n-t0k3n\r\n"), reply()}});
    tape.add({{request(fmt::format("DELETE /items/{}", count), cookie), reply()}});
  }
  return tape;
}

TEST(Values, AreCarriedFromRepliesAndTieTheirRequestsTogether) {
  const Recording recording = shopping().read();
  const std::vector<Variable> used = variables_of(recording, 11);
  ASSERT_THAT(used, SizeIs(2));
  EXPECT_EQ(used[0].producer, 9);
  EXPECT_EQ(value_in(R"({"size":3,"id":4711})", used[0]), "4711");
  EXPECT_EQ(used[1].producer, 8);
  EXPECT_EQ(value_in("\nSet-Cookie: sid=fresh/+=; Path=/\n\n", used[1]), "fresh/+=");
  EXPECT_THAT(surroundings_of(recording, 9, {0, 1, 3}), ElementsAre(8, 9, 11));
  EXPECT_THAT(enders_of(recording, 1), ElementsAre(3));
  EXPECT_THAT(enders_of(recording, 2), IsEmpty());
  const Recording signed_in =
      Tape()
          .add({{request("POST /login"), reply("", "Set-Cookie: sid=a8f3c2d1ea8f3c2d1e\r\n")}})
          .add({{request("GET /", "Cookie: sid=a8f3c2d1ea8f3c2d1e\r\n"), reply()}})
          .read();
  EXPECT_THAT(givers_of(signed_in, {1}), ElementsAre(0));
  EXPECT_THAT(givers_of(signed_in, {1, {1, 2, 3, 4}}), IsEmpty());
  const std::vector<std::size_t> excerpt = excerpt_of(recording, 8).requests;
  for (const std::size_t each : excerpt)
    EXPECT_TRUE(each % 4 != 1 || std::ranges::count(excerpt, each + 2) == 1);
}

TEST(Excerpt, OfOneLongConnectionTakesOutWhatItPutsIn) {
  Dialogue dialogue{{"auth x\n", "OK\n"}};
  for (int lap = 0; lap < 190; ++lap) {
    for (const char* command : {"set\n", "get\n", "push\n", "ping\n", "pop\n"})
      dialogue.emplace_back(command, "OK\n");
  }
  const Recording recording = Tape().add(dialogue).read();
  for (const std::size_t size : {50, 90, 130, 400}) {
    std::map<std::string, int> counts;
    for (const std::size_t each : excerpt_of(recording, size).requests)
      ++counts[recording.steps[recording.requests[each].step]];
    EXPECT_EQ(counts["push"], counts["pop"]) << size;
    EXPECT_EQ(counts["auth"], 1);
  }
}

TEST(Reproducer, TakesCredentialsFromTheEnvironment) {
  const Reproducer http = write_reproducer(shopping().read(), script_of({0, 1, 2, 7}), "It grows.", {});
  for (const char* secret : {"sesame", "a8f3c2d1e", "k3yk3y", "t0k3n", "dark", "4321"})
    EXPECT_THAT(http.text, Not(HasSubstr(secret)));
  EXPECT_THAT(http.text, AllOf(HasSubstr("Bearer {SECRET_AUTHORIZATION}"), HasSubstr("sid={given1}"),
                               HasSubstr("user=ann")));
  EXPECT_EQ(http.credentials.at("SECRET_API_KEY"), "k3yk3y");

  const Recording others = Tape()
                               .add({{"*3\r\n$4\r\nAUTH\r\n$3\r\nann\r\n$7\r\nhunter2\r\n", "+OK\r\n"}})
                               .add({{"\x10\x01known-word\x02", "\x20"}})
                               .read();
  EXPECT_THAT(write_reproducer(others, script_of({0}), "", {}).text, Not(HasSubstr("hunter2")));
  EXPECT_THAT(write_reproducer(others, script_of({1}), "", {{"known-word"}}).text,
              Not(HasSubstr("known-word")));
}

TEST(Reproducer, FindsNamedSecretsInEachFormatOfABody) {
  for (const auto& [body, secret] : std::vector<std::pair<std::string, std::string>>{
           {"--B\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\nq8 zz\r\n--B--\r\n", "q8 zz"},
           {"<l><user>ann</user><ns:password a='1'>q8zz</ns:password><b>text</b></l>", "q8zz"},
           {"<password><![CDATA[q8<zz]]></password>", "q8<zz"},
           {R"({"query": "mutation{login(password:\"q8zz\")}"})", "q8zz"},
           {R"({"payload": "{\"password\": \"q8\\\"zz\", \"a\": 1}"})", R"(q8\\\"zz)"},
           {R"({"password": "q8\"zz\\", "auth": true})", R"(q8\"zz\\)"},
           {R"({"password": ["q8]zz", "b"], "a": 1})", R"(["q8]zz", "b"])"},
           {R"({"password": 73914628, "payload": 1})", "73914628"}}) {
    const Recording recording = Tape().add({{request("POST /", "", body), reply()}}).read();
    const Reproducer reproducer = write_reproducer(recording, script_of({0}), "", {});
    EXPECT_EQ(reproducer.credentials, (Places{{"SECRET_PASSWORD", secret}})) << body;
    EXPECT_THAT(reproducer.text, AllOf(Not(HasSubstr("q8")), Not(HasSubstr("73914628"))));
    for (std::size_t length = 0; length < body.size(); ++length) named_secrets_in(body.substr(0, length));
  }
}

TEST(Steps, ShowNoBeginningOfASecretAndKeepAResetAfterAReply) {
  const Recording recording =
      Tape()
          .add({{request("GET /ws?key=K7q96zzABCDEF"), "HTTP/1.1 101 Switching\r\n\r\n"}})
          .add({{request("GET /r"), reply()}}, Ending::client_reset)
          .read();
  EXPECT_THAT(recording.steps.at(0), HasSubstr("GET /ws?key=****"));
  EXPECT_THAT(write_reproducer(recording, script_of({1}), "", {}).text, HasSubstr("SO_LINGER"));
}

TEST(Reproducer, FindsPasswordsInTheLoginsOfPostgresAndMqtt) {
  for (const std::string& login :
       {"p\0\0\0\x0c"
        "hunter2\0"s,
        "\x10\x1d\0\4MQTT\4\xc2\0\x3c\0\1i\0\3ann\0\7hunter2"s,
        "\x10\x2a\0\4MQTT\5\xc6\0\x3c\3\x21\0\x14\0\1i\0\0\1t\0\3bye\0\3ann\0\7hunter2"s}) {
    const Recording recording = Tape().add({{login, "\x01"}}).read();
    EXPECT_THAT(recording.steps.at(0), Not(HasSubstr("hunt")));
    const Reproducer reproducer = write_reproducer(recording, script_of({0}), "", {});
    EXPECT_THAT(reproducer.text, AllOf(Not(HasSubstr("hunter2")), HasSubstr("len(SECRET_PASSWORD) == 7")));
    EXPECT_EQ(reproducer.credentials, (Places{{"SECRET_PASSWORD", "hunter2"}}));
    for (std::size_t length = 0; length < login.size(); ++length)
      EXPECT_EQ(password_in(login.substr(0, length)), "");
  }
}

TEST(Reproducer, HidesTheLoadsVariablesInBytesThatAreNotReadAndInTheirStepsName) {
  const Secrets secrets{{"from-a-flag"},
                        {{"PW", "opensesame-and-more"}, {"LEVEL", "1"}, {"ROUTE", "orders"}}};
  const Recording recording = Tape()
                                  .add({{"\x01\x13opensesame-and-more\x01"
                                         "1",
                                         "\x01"},
                                        {"\x02"
                                         "Afrom-a-flag",
                                         "\x01"}})
                                  .add({{request("GET /orders"), reply()}})
                                  .read({}, secrets);
  EXPECT_THAT(recording.steps, ElementsAre(Not(HasSubstr("sesame")), "GET /orders"));
  const Reproducer reproducer = write_reproducer(recording, script_of({0, 1}), "", secrets);
  EXPECT_THAT(reproducer.text,
              AllOf(Not(HasSubstr("sesame")), Not(HasSubstr("a-flag")), HasSubstr("/orders")));
  EXPECT_EQ(reproducer.credentials,
            (Places{{"SECRET_PW", "opensesame-and-more"}, {"SECRET", "from-a-flag"}}));
}

Recording with_places() {
  return Tape()
      .add({{"follow 127.0.0.1 40001 140001\n", "OK\n"}})
      .pause(60ms)
      .add({{"ping\n", "OK\n"}})
      .pause(30ms)
      .add({{"save /tmp/old/copy\n", "OK\n"}})
      .read({{"port.primary", "40001"}, {"dir", "/tmp/old"}});
}

TEST(Reproducer, IsToldOfPlacesAndKeepsPausesWhereTheyAreNeeded) {
  Script script = script_of({0, 2});
  EXPECT_THAT(write_reproducer(with_places(), script, "", {}).text, Not(HasSubstr("sleep")));
  script.keeps_pauses = true;
  const Reproducer reproducer = write_reproducer(with_places(), script, "", {});
  EXPECT_THAT(reproducer.text, AllOf(HasSubstr("{HEAPSOAK_PORT_PRIMARY} 140001"),
                                     HasSubstr("{HEAPSOAK_DIR}/copy"), HasSubstr("time.sleep(0.097)")));
  EXPECT_EQ(reproducer.credentials,
            (Places{{"HEAPSOAK_PORT_PRIMARY", "{port.primary}"}, {"HEAPSOAK_DIR", "{dir}"}}));
}

TEST(Reproducer, KeepsRecordedTextAsText) {
  EXPECT_EQ(python_literal("it's {x}\\\n\xff"), R"('it\'s {x}\\\n\xff')");
  const Recording recording =
      Tape().add({{request("GET /", "Referer: http://localhost:4321/{exit()}\r\n"), reply()}}).read();
  EXPECT_THAT(
      write_reproducer(recording, script_of({0}), "one\ntwo", {}).text,
      AllOf(HasSubstr("f'Referer: http://localhost:{port}/{{exit()}}'"), HasSubstr("# one\n# two\n")));
}

// Blocks until there is something, or the connection has ended.
std::string receive(const Descriptor& socket) {
  pollfd state{socket.get(), POLLIN};
  ::poll(&state, 1, 30'000);
  std::string bytes(4096, '\0');
  bytes.resize(std::max<ssize_t>(0, ::recv(socket.get(), bytes.data(), bytes.size(), 0)));
  return bytes;
}

Descriptor next_client(const Descriptor& listener) {
  pollfd state{listener.get(), POLLIN};
  ::poll(&state, 1, 30'000);
  return accept_from(listener);
}

TEST(Relay, GoesOnPassingOnceItIsFull) {
  int port = 0;
  const Descriptor listener = listen_on_loopback(port);
  Relay relay({.bytes = 1000});
  relay.start(port);
  const Descriptor client = connect_to_loopback(relay.port());
  const Descriptor server = next_client(listener);
  for (int count = 0; count < 50; ++count) {
    ASSERT_TRUE(write_all(client.get(), "question"));
    ASSERT_EQ(receive(server), "question");
    ASSERT_TRUE(write_all(server.get(), "answer"));
    ASSERT_EQ(receive(client), "answer");
  }
  EXPECT_TRUE(relay.is_full());
  const Wire wire = relay.finish().at(0);
  EXPECT_THAT(wire.sent.bytes, MatchesRegex("(question){5,25}"));
  EXPECT_EQ(wire.ending, Ending::cut);
}

TEST(Relay, TellsAClientThatHasGoneFromOneThatListens) {
  int port = 0;
  const Descriptor listener = listen_on_loopback(port);
  Relay relay({});
  relay.start(port);
  for (const bool listens : {true, false}) {
    Descriptor client = connect_to_loopback(relay.port());
    const Descriptor server = next_client(listener);
    write_all(client.get(), request("GET /"));
    ::shutdown(client.get(), SHUT_WR);
    if (!listens) client = {};
    while (!receive(server).empty()) continue;
    write_all(server.get(), reply());
    EXPECT_TRUE(!listens || receive(client) == reply());
  }
  const Recording recording = read_recording(relay.finish(), {relay.port()}, 10);
  EXPECT_EQ(recording.requests.at(0).waits, Request::Waits::half_closed);
  EXPECT_EQ(recording.requests.at(1).waits, Request::Waits::briefly);
}

TEST(Replay, CarriesWhatThisServerGivesAndCountsOtherReplies) {
  const Recording recording = shopping().read();
  int port = 0;
  const Descriptor listener = listen_on_loopback(port);
  std::vector<std::string> heard;
  std::thread server([&] {
    for (const std::string& answer : {reply("", "Set-Cookie: sid=new-session\r\n"), reply(R"({"id":77})"),
                                      "HTTP/1.1 404 Not Found\r\n\r\nuntil it closes"s}) {
      const Descriptor client = next_client(listener);
      heard.push_back(receive(client));
      write_all(client.get(), answer);
    }
  });
  Random random(1);
  const Replayed replayed = replay(recording, script_of({0, 1, 3}), 1, {port}, random, false);
  server.join();
  EXPECT_TRUE(replayed.is_whole);
  EXPECT_EQ(
      heard.at(2),
      fmt::format(
          "DELETE /items/77 HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nCookie: theme=dark; sid=new-session\r\n\r\n",
          port));
  EXPECT_EQ(replayed.steps[1].astray, 0);
  EXPECT_EQ(replayed.steps[3].astray, 1);
}

TEST(Replay, NamesThePlacesOfThisStartAndKeepsPauses) {
  int port = 0;
  const Descriptor listener = listen_on_loopback(port);
  std::vector<std::string> heard;
  std::thread server([&] {
    while (heard.size() < 2) {
      const Descriptor client = next_client(listener);
      heard.push_back(receive(client));
      write_all(client.get(), "OK\n");
    }
  });
  Script script = script_of({0, 2});
  script.keeps_pauses = true;
  Random random(1);
  const Duration start = monotonic_now();
  replay(with_places(), script, 1, {port, {{"port.primary", "50002"}, {"dir", "/tmp/new"}}}, random, false);
  EXPECT_GE(monotonic_now() - start, 97ms);
  server.join();
  EXPECT_THAT(heard, ElementsAre("follow 127.0.0.1 50002 140001\n", "save /tmp/new/copy\n"));
}

}  // namespace
}  // namespace heapsoak::traffic
