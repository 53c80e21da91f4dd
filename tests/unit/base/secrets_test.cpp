#include "base/secrets.hpp"

#include "base/masked_words.hpp"

#include <gmock/gmock.h>

namespace heapsoak {
namespace {

using testing::ElementsAre;

TEST(SecretNames, AreToldFromOthers) {
  for (const char* name :
       {"PGPASSWORD", "--password", "db.pass", "MYSQL_PWD", "--requirepass", "apiKey", "API_KEY", "authToken",
        "GITHUB_TOKEN", "SECRET_KEY_BASE", "--auth", "-Dspring.datasource.password"})
    EXPECT_TRUE(names_secret(name)) << name;
  for (const char* name : {"keys", "key_size", "--key-pattern", "max_tokens", "tokenizer", "passes", "bypass",
                           "author", "--password-file", "--no-password", "port", ""})
    EXPECT_FALSE(names_secret(name)) << name;
}

TEST(SecretsInText, AreMaskedOnceAndForAll) {
  for (const auto& [text, masked] : std::vector<std::pair<std::string, std::string>>{
           {"postgres://app:s3cret@db:5432/shop", "postgres://app:***@db:5432/shop"},
           {"redis://:p@ss:w@127.0.0.1:{port}", "redis://:***@127.0.0.1:{port}"},
           {"amqp://u:ab/cd+e@host/v", "amqp://u:***@host/v"},
           {"http://h/a?user=me&token=abc&page=2", "http://h/a?user=me&token=***&page=2"},
           {"host=db password='a b' user=me", "host=db password='***' user=me"},
           {"PGPASSWORD=abc psql --token xyz -c 1", "PGPASSWORD=*** psql --token *** -c 1"},
           {"curl -H 'Authorization: Bearer abc' -u me:pw h", "curl -H 'Authorization: ***' -u *** h"},
           {R"({"user": "me", "password": "abc"})", R"({"user": "me", "password": "***"})"},
           {"/usr/bin/redis-cli -p 1 -a abc ping", "/usr/bin/redis-cli -p 1 -a *** ping"},
           {R"(app --password "a\"b" --pass=c\ d x)", R"(app --password "***" --pass=*** x)"},
           {R"(app --secret 'a'"'"'b' x)", "app --secret '***' x"},
           {"app --secret \\\n abc x", "app --secret \\\n *** x"},
           {"mysql -u me -pabc shop", "mysql -u me -p*** shop"}}) {
    EXPECT_EQ(mask_secrets(text), masked);
    EXPECT_EQ(mask_secrets(masked), masked);
  }
  for (const char* text :
       {"http://127.0.0.1:{port}/users/me@example.org", "http://[::1]:80/a@b", "ssh://me@host:22",
        "ls -a /tmp", "psql --password --port 1", "mysql -p shop", "a token of thanks"})
    EXPECT_EQ(mask_secrets(text), text);
}

TEST(SecretsInWords, MayBeTheNextWord) {
  std::vector<std::string> found;
  EXPECT_THAT(mask_secrets({"app", "--password", "a b&c", "--api-key=d e", "--port", "1"}, &found),
              ElementsAre("app", "--password", "***", "--api-key=***", "--port", "1"));
  EXPECT_THAT(found, ElementsAre("a b&c", "d e"));
}

TEST(SecretFilter, MasksAPlainWordOnlyWhereItStandsAlone) {
  EXPECT_EQ(SecretFilter({"test", "q7Zx"}).mask("test of the latest aq7Zxb"), "*** of the latest a***b");
}

TEST(SecretFilter, MasksAPasswordAsAShellPassesItAndAsCurlSendsIt) {
  const SecretFilter filter(
      mask_words({"sh", "-c", R"(curl -v -u admin:hunter h; app --password "sword\$fish")"},
                 FirstWord::program)
          .secrets);
  EXPECT_EQ(filter.mask("sword$fish Basic YWRtaW46aHVudGVy"), "*** Basic ***");
}

TEST(SecretFilter, MasksAValueWhereverTheStreamIsCut) {
  const std::string text = "a swordfish, a sword, and 1 swordfish";
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    SecretFilter filter({"swordfish", "1"});
    std::string passed = filter.pass(text.substr(0, cut));
    passed += filter.pass(text.substr(cut));
    EXPECT_EQ(passed + filter.rest(), "a ***, a sword, and 1 ***") << cut;
  }
}

}  // namespace
}  // namespace heapsoak
