#include "analysis/frames.hpp"

#include <gmock/gmock.h>

namespace heapsoak {
namespace {

using Frames = std::vector<std::string>;
using testing::ElementsAre;

Frames folded(const Frames& frames) {
  Frames lines;
  for (const FoldedFrame& each : fold_frames(frames, 6))
    lines.push_back(each.frames > 1 ? std::to_string(each.frames) + " in " + each.text : each.text);
  return lines;
}

Frames after(std::size_t count, const std::string& inner, Frames outer) {
  outer.insert(outer.begin(), count, inner);
  return outer;
}

TEST(Frames, LibrariesBeforeTheUsersCodeAreFolded) {
  const Frames stack = after(3, "libz.so.1+0x1f",
                             after(4, "grow (libxml2.so.2/tree.c:9)",
                                   {"xmlRead (libxml2.so.2+0x2)", "load (a.c:3)", "main (a.c:7)"}));
  EXPECT_THAT(folded(stack), ElementsAre("libz.so.1+0x1f", "6 in libraries", "xmlRead (libxml2.so.2+0x2)",
                                         "load (a.c:3)", "main (a.c:7)"));
  EXPECT_EQ(first_own_frame(stack), "load (a.c:3)");
}

TEST(Frames, SoIsALibraryThatIsCompiledIn) {
  EXPECT_THAT(folded(after(9, "step (sqlite3.c:5)", {"main (a.c:7)"})),
              ElementsAre("step (sqlite3.c:5)", "7 in sqlite3.c", "step (sqlite3.c:5)", "main (a.c:7)"));
}

TEST(Frames, AModuleWithoutLinesIsTheUsersAndAShortStackStaysWhole) {
  const Frames stack =
      after(8, "libsqlite3.so.0+0x1", {"query (mine.so+0x2)", "heapsoak_call (mine.so+0x3)"});
  EXPECT_EQ(first_own_frame(stack), "query (mine.so+0x2)");
  EXPECT_EQ(folded(stack).at(3), "query (mine.so+0x2)");
  const Frames few = after(4, "libc.so.6+0x1", {"main (a.c:7)"});
  EXPECT_EQ(folded(few), few);
  EXPECT_THAT(folded({}), testing::IsEmpty());
}

TEST(Frames, TheHeadlineIsTheUsersOwnOrElseAPackages) {
  const auto headline = [](const Frames& frames) { return first_own_frame(frames); };
  EXPECT_EQ(headline({"xreallocarray (xmalloc.c:9)", "add_line (grid.c:40)", "main (a.c:7)"}),
            "add_line (grid.c:40)");
  EXPECT_EQ(headline({"__strdup (libc.so.6/strdup.c:42)", "parse (libxml2.so.2+0x2)", "python3+0x1",
                      "_PyEval_Run (python3+0x5)", "__libc_start_call_main (libc.so.6/start.h:58)",
                      "_start (python3+0x9)"}),
            "parse (libxml2.so.2+0x2)");
  EXPECT_EQ(headline({"os::malloc (libjvm.so+0x1)", "Unsafe_AllocateMemory0 (libjvm.so+0x2)"}),
            "Unsafe_AllocateMemory0 (libjvm.so+0x2)");
  EXPECT_EQ(headline({"v8::Backing::Allocate (node+0x1)", "Wrap (addon.node+0x2)", "node::Start (node+0x3)"}),
            "Wrap (addon.node+0x2)");
  EXPECT_EQ(headline({"libruby.so+0x1", "rb_ary_push (libruby.so+0x2)", "ruby+0x3"}),
            "rb_ary_push (libruby.so+0x2)");
  EXPECT_EQ(headline({"rb_insert (tree.c:5)", "main (tree.c:9)"}), "rb_insert (tree.c:5)");
}

}  // namespace
}  // namespace heapsoak
