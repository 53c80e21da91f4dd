#include "supervisor/prepare/digest.hpp"

#include <gmock/gmock.h>

#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

TEST(Digest, DoesNotTakeAFileThatItCannotReadForAnEmptyOne) {
  const test::Sandbox folder;
  EXPECT_EQ(Digest().add_file(folder.write("empty", "")).value(), Digest().add_file({}).value());
  for (const fs::path& file : {folder / "missing", folder.path()})
    EXPECT_THAT(test::error_of([&] { Digest().add_file(file); }),
                testing::HasSubstr("cannot read " + file.string()));
}

}  // namespace
}  // namespace heapsoak
