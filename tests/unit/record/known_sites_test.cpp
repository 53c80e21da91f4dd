#include "record/known_sites.hpp"

#include <gmock/gmock.h>

namespace heapsoak {
namespace {

TEST(KnownSite, IsAFunctionAFileALineOrALibrary) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> frames{
      {"lose.constprop.0 (lives.c:12)", {"lose", "lives.c", "lives.c:12", "src/lives.c", "lo*"}},
      {"SSL_SESSION_new (libssl.so.3+0x3f2a)", {"SSL_SESSION_new", "libssl.so.3", "libssl*", "SSL_*"}},
      {"grow (libz.so.1/deflate.c:7)", {"libz.so.1", "deflate.c", "deflate.c:7"}},
      {"db::Pool<>::add (pool.hpp:3)", {"add", "Pool::add", "db::Pool<>::add", "db::*"}},
      {"net/http.(*conn).serve (server.go:9)", {"serve", "conn.serve", "http.(*conn).serve", "net/http.*"}},
      {"server+0x1f", {"server+0x1f"}}};
  for (const auto& [frame, entries] : frames) {
    for (const std::string& entry : entries) EXPECT_TRUE(entry_matches(entry, frame)) << entry;
    EXPECT_TRUE(entry_matches(frame, frame)) << frame;
    EXPECT_TRUE(entry_matches(entry_for(frame), frame)) << frame;
  }
}

TEST(KnownSite, IsNoPartOfAName) {
  for (const char* entry : {"lose", "close_", "ives.c", "lives.c:1", "c", "?lose_all", "[c]lose_all"})
    EXPECT_FALSE(entry_matches(entry, "close_all (lives.c:12)")) << entry;
}

TEST(KnownSite, IsNeitherAnotherOperatorNorTheWholeProgram) {
  EXPECT_FALSE(entry_matches(entry_for("F::operator* (f.cpp:3)"), "F::operator+ (f.cpp:4)"));
  EXPECT_FALSE(entry_matches("worker", "parse (worker+0x1f)"));
}

TEST(KnownSite, ThatIsOfferedIsNeverAllOfMain) {
  EXPECT_EQ(entry_for("main (a.c:3)"), "a.c:3");
  EXPECT_EQ(entry_for("keep.isra.0 (a.c:3)"), "keep");
}

}  // namespace
}  // namespace heapsoak
