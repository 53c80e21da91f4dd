#include "base/masked_words.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/harmless.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

// The words are between bars.
MaskedWords masked(const std::string& line, const std::vector<std::string>& files = {}) {
  return mask_words(split(line, '|'), FirstWord::program, files);
}

TEST(MaskedWords, KeepWhatIsPlainlyHarmless) {
  for (
      const char* line :
      {"java|-Xmx256m|-XX:+UseG1GC|-XX:MaxRAMPercentage=75.0|-Dlog.level=debug|-jar|app.jar|HTTPServerMain",
       "gunicorn|app:app|set,get|python3|127.0.0.1:{port}|--bind=0.0.0.0:80|[::1]:{port}|--save||1h30m|95%",
       "wrk|-t2|-d10s|1e6|-1|-a|127.0.0.1:8080|-u|root|--http2-prior-knowledge|http://db-7f9c.local:{port}/a/b",
       "./x9y8z7|-c|redis-cli -p $HEAPSOAK_PORT ping >/dev/null 2>&1 && exec java $(java Options) Main"})
    EXPECT_EQ(join(masked(line).words, "|"), line);
}

TEST(MaskedWords, HideAllElseAndStayAsTheyAreWhenMaskedAgain) {
  for (const auto& [typed, stored] : std::vector<std::pair<std::string, std::string>>{
           {"ab|-A|user:swordfish|-C|session=Zq7made3up", "ab|-A|***|-C|session=***"},
           {"curl|-uuser:swordfish|-H|X-Api-Key:swordfish", "curl|-u***|-H|X-Api-Key:***"},
           {"p|-H|Authorization:Bearer swordfish", "p|-H|Authorization:Bearer ***"},
           {"p|https://swordfish@host/|http://host/a?b=1", "p|https://***@host/|http://host/a?***"},
           {"p|postgres://app:swordfish@db/shop", "p|postgres://app:***@db/shop"},
           {"p|https://hooks.example/T01/Zq7made3up", "p|https://hooks.example/T01/***"},
           {"p|/health?sig=Zq7made3up", "p|/health?***"},
           {"p|hunter2|-pS3cr3t!|user:Zq7made3up@tcp(db)/shop", "p|***|-p***|***"},
           {"p|550e8400-e29b-41d4-a716-446655440000|abcd-efgh-ijkl", "p|***|***"},
           {R"(p|-d|{"user": "bob", "pin": "Zq7made3up"})", R"(p|-d|{"user": "bob", "pin": "***"})"}}) {
    EXPECT_EQ(join(masked(typed).words, "|"), stored);
    EXPECT_EQ(join(masked(stored).words, "|"), stored);
    EXPECT_THAT(masked(stored).unclear, testing::IsEmpty()) << stored;
  }
}

TEST(MaskedWords, KeepFilesThatExistAndHarmlessNamesBelowThem) {
  EXPECT_EQ(
      join(masked("p|--in=a1b2c3|/t/x9y8z7/out.log|/t/x9y8z7/Zq7made3up|a1b2c3d4", {"a1b2c3", "/t/x9y8z7"})
               .words,
           "|"),
      "p|--in=a1b2c3|/t/x9y8z7/out.log|***|***");
}

TEST(MaskedWords, GiveNamedSecretsNoDigest) {
  EXPECT_THAT(masked("p|--password|Zq7made3up1|Zq7made3up2").unclear, testing::ElementsAre("Zq7made3up2"));
}

TEST(MaskedWords, HaveOnlyTheirUnclearPartsMaskedInOutput) {
  const SecretFilter filter(masked("p|user:Zq7made3up@tcp(db)/shop|-A|admin:swordfish|p@ss!w0rd").secrets);
  EXPECT_EQ(filter.mask("user Zq7made3up may not open shop; admin swordfish, p@ss!w0rd"),
            "user *** may not open shop; admin ***, ***");
}

TEST(PlainlyHarmless, IsHardlyEverTrueOfARandomToken) {
  constexpr int tokens = 2000;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const std::string letters = "abcdefghijklmnopqrstuvwxyz";
  for (const std::string& alphabet :
       {letters, std::string("0123456789abcdef"), letters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/-_"}) {
    int kept = 0;
    for (int made = 0; made < tokens; ++made) {
      std::string token;
      while (token.size() < 16) token += alphabet[random() % alphabet.size()];
      kept += is_plainly_harmless(token) ? 1 : 0;
    }
    EXPECT_LT(kept, tokens / 100) << alphabet;
  }
}

}  // namespace
}  // namespace heapsoak
