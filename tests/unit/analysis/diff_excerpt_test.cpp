#include "analysis/bisect/diff_excerpt.hpp"

#include <gmock/gmock.h>

namespace heapsoak::bisect {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view two_files = R"(diff --git a/src/cart.c b/src/cart.c
--- a/src/cart.c
+++ b/src/cart.c
@@ -10,8 +10,7 @@ int other;
 void add(void) {
   one();
   two();
   item = malloc(8);
   use(item);
--- counter;
 }
diff --git a/run.sh b/run.sh
--- a/run.sh
+++ b/run.sh
@@ -1 +1 @@
-serve
+serve --password hunter22
)";

TEST(DiffExcerpt, HasTheChangesToTheFunctionsOfTheStack) {
  for (const char* frame : {"add (cart.c:13)", "add (shop+0x1f)", "cart.c:11"}) {
    const DiffExcerpt excerpt = excerpt_of(two_files, {"malloc (libc.so.6+0x10)", frame});
    EXPECT_TRUE(excerpt.touches_site) << frame;
    EXPECT_EQ(excerpt.text, "@@ src/cart.c:13\n   item = malloc(8);\n   use(item);\n--- counter;\n }");
  }
}

TEST(DiffExcerpt, IsOfTheWholeIfNoneOfThemChanges) {
  const DiffExcerpt excerpt = excerpt_of(two_files, {"drop (cart.c:40)", "use (shop+0x1f)"});
  EXPECT_FALSE(excerpt.touches_site);
  EXPECT_THAT(excerpt.text,
              testing::AllOf(HasSubstr("@@ run.sh:1\n-serve\n+serve"), Not(HasSubstr("hunter22"))));
}

TEST(DiffExcerpt, IsShort) {
  std::string diff = "diff --git a/a b/a\n+++ b/a\n@@ -0,0 +1,1000 @@\n";
  for (int line = 0; line < 1000; ++line) diff += "+" + std::string(5000, 'x') + "\n";
  EXPECT_LT(excerpt_of(diff, {}).text.size(), 13'000);
}

}  // namespace
}  // namespace heapsoak::bisect
