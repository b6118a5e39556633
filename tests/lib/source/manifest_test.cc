#include "lib/source/manifest.h"

#include "absl/strings/str_replace.h"
#include "google/protobuf/text_format.h"
#include "tests/support/testing.h"

namespace benchlane::source {
namespace {

using testing::HasSubstr;

// Entries in Protobuf's text format, where FILE stands for a sound hash.
std::string RefusalOf(const std::string& entries) {
  v1::Manifest manifest;
  CHECK(google::protobuf::TextFormat::ParseFromString(
      absl::StrReplaceAll("entries: [" + entries + "]",
                          {{"FILE", "hash: '" + std::string(64, 'a') + "'"}}),
      &manifest));
  return ErrorOf(ParseManifest(manifest.SerializeAsString()));
}

TEST(Manifest, RefusesAnEntryOutsideItsFolders) {
  EXPECT_EQ(RefusalOf("{path: 'a' folder: true}, {path: 'a/f' FILE}"), "");
  for (const char* entries :
       {"{path: '../f' FILE}", "{path: '/f' FILE}", "{path: '' FILE}", "{path: '..' folder: true}",
        "{path: 'a/f' FILE}, {path: 'a' folder: true}", "{path: 'a' FILE}, {path: 'a/f' FILE}",
        "{path: 'a' link_target: '..'}, {path: 'a/f' FILE}"}) {
    EXPECT_THAT(RefusalOf(entries), HasSubstr("is not inside one of its folders")) << entries;
  }
}

TEST(Manifest, RefusesMalformedAndRepeatedEntries) {
  for (const char* entries :
       {"{path: 'a' link_target: '..'}, {path: 'a' folder: true}", "{path: 'a' hash: '../x'}",
        "{path: 'a'}", "{path: 'a' link_target: ''}", "{path: 'a' FILE size: -1}"}) {
    EXPECT_THAT(RefusalOf(entries), HasSubstr("is malformed or comes twice")) << entries;
  }
  EXPECT_THAT(ErrorOf(ParseManifest("\xff")), HasSubstr("not readable"));
}

TEST(Manifest, TakesExactlyTwoGibibytes) {
  EXPECT_EQ(RefusalOf("{path: 'a' FILE size: 2147483648}"), "");
  EXPECT_THAT(RefusalOf("{path: 'a' FILE size: 2147483649}"), HasSubstr("over the limit"));
}

}  // namespace
}  // namespace benchlane::source
