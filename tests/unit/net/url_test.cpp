#include "net/url.hpp"

#include <gmock/gmock.h>

#include "support/sandbox.hpp"

namespace heapsoak::net {
namespace {

TEST(Url, LosesItsCredentialsAndNothingElse) {
  EXPECT_EQ(without_credentials("http://me:secret@host:9091/metrics/job@base64/cw=="),
            "http://host:9091/metrics/job@base64/cw==");
  EXPECT_EQ(Url("https://me:secret@host/a@b").origin(), "https://host:443");
  EXPECT_THAT(test::error_of([] { without_credentials("http://me:se/cret@host"); }),
              testing::AllOf(testing::HasSubstr("not valid"), testing::Not(testing::HasSubstr("cret"))));
}

}  // namespace
}  // namespace heapsoak::net
