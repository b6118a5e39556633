#include "client/tipc/repository.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::tipc {
namespace {

Repository AsDialect(const fs::path& current, const Dialect& dialect) {
  if (dialect.folder.empty()) return {&dialect, current};
  if (current.filename() == dialect.folder) {
    return {&dialect, current.parent_path(), dialect.folder, ".."};
  }
  return {&dialect, current,
          PathExists(current / dialect.folder / "test_tipc") ? dialect.folder : ""};
}

}  // namespace

std::string Repository::Name() const { return ToUtf8(root.filename().native()); }

absl::StatusOr<Repository> FindRepository(const fs::path& current, const std::string& dialect) {
  for (const Dialect& each : Dialects()) {
    Repository repository = AsDialect(current, each);
    if (dialect.empty() ? absl::StrContains(absl::AsciiStrToLower(repository.Name()),
                                            absl::AsciiStrToLower(each.repository))
                        : dialect == each.name) {
      return repository;
    }
  }
  return Invalid("the name of this folder, ", Quoted(current.filename().native()),
                 ", is no Paddle repository's, and each reads a config in its own way; run from ",
                 "the repository's root, or give --dialect ocr|clas|det|seg|nlp");
}

std::string JobName(const Repository& repository, const fs::path& config) {
  const fs::path path = config.lexically_normal().replace_extension();
  const std::string configs = "/test_tipc/configs/";
  const size_t at = path.native().rfind(configs);
  const std::string place = at == std::string::npos
                                ? (path.parent_path().filename() / path.filename()).native()
                                : path.native().substr(at + configs.size());
  const std::string name = Printable(absl::StrCat(repository.Name(), "/", place));
  return name.size() <= 160 ? name : absl::StrCat(Shorten(name, 150), Sha256Hex(name).substr(0, 8));
}

}  // namespace benchlane::tipc
