#include "agent/containers/images.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/containers/engines.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/image.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kEnginePatience = absl::Minutes(5);

struct Inspected {
  std::string id, architecture;
  // Under which registries have it, the one that it was pulled by first.
  std::vector<std::string> digests;
  Environment variables;
  std::string user;
  std::vector<std::string> volumes;
};

std::vector<std::string> TextsAt(const nlohmann::json& object, const char* pointer) {
  const nlohmann::json::json_pointer place(pointer);
  std::vector<std::string> texts;
  if (!object.contains(place)) return texts;
  for (const nlohmann::json& item : object.at(place)) {  // A lone value is its own only item.
    if (item.is_string()) texts.push_back(item.get<std::string>());
  }
  return texts;
}

std::optional<Inspected> InspectImage(const std::string& engine, const std::string& reference) {
  const absl::StatusOr<ProcessOutput> said =
      RunProcess({engine, "image", "inspect", reference}, CurrentEnvironment(), kEnginePatience);
  if (!said.ok() || said->exit_code != 0) return std::nullopt;
  const auto list = nlohmann::json::parse(said->out, nullptr, /*allow_exceptions=*/false);
  Inspected image;
  for (const std::string& id : TextsAt(list, "/0/Id"))
    image.id = absl::StrCat("sha256:", absl::StripPrefix(id, "sha256:"));
  if (!spec::IsImageDigest(image.id)) return std::nullopt;
  for (const std::string& name : TextsAt(list, "/0/Architecture")) image.architecture = name;
  for (const std::string& name : TextsAt(list, "/0/RepoDigests")) {
    // Podman gives this registry to what is built here.
    if (!absl::StartsWith(name, "localhost/"))
      image.digests.push_back(name.substr(name.find('@') + 1));
  }
  for (const std::string& digest : TextsAt(list, "/0/Digest")) {
    if (!image.digests.empty()) image.digests.insert(image.digests.begin(), digest);
  }
  for (const std::string& assignment : TextsAt(list, "/0/Config/Env")) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    image.variables[parts.first] = parts.second;
  }
  for (const std::string& user : TextsAt(list, "/0/Config/User")) image.user = user;
  if (const nlohmann::json::json_pointer at("/0/Config/Volumes"); list.contains(at)) {
    for (const auto& volume : list.at(at).items()) image.volumes.push_back(volume.key());
  }
  return image;
}

// An engine may run another processor's image under an emulator, and say nothing.
absl::StatusOr<Image> Accept(const Inspected& found, const std::string& digest) {
  utsname system = {};
  uname(&system);
  const std::string machine = system.machine;
  const std::string own = machine == "x86_64" ? "amd64" : machine == "aarch64" ? "arm64" : machine;
  if (!found.architecture.empty() && found.architecture != own)
    return Invalid("it is for ", Printable(found.architecture), ", and this agent is ", own);
  return Image{found.id, digest, found.variables, found.user, found.volumes};
}

absl::StatusOr<Image> ProvideByDigest(const std::string& engine, const std::string& name,
                                      const std::string& digest, Puller pull) {
  const std::string pinned = absl::StrCat(spec::RepositoryOf(name), "@", digest);
  std::optional<Inspected> found = InspectImage(engine, pinned);
  if (!found) found = InspectImage(engine, digest);
  if (!found) {
    RETURN_IF_ERROR(Annotate(pull({engine, "pull", pinned}), "the job uses " + digest));
    found = InspectImage(engine, pinned);
  }
  if (!found) return absl::InternalError(engine + " pulled the image and does not list it");
  return Accept(*found, digest);
}

// Podman gives what is built here a digest under any name, just as what it pulls. A pull by the
// name would take that name away from somebody's work, so the registry must know the image.
absl::Status CheckIsRegistrys(const std::string& engine, const std::string& name,
                              const Inspected& image, Puller pull) {
  absl::Status status;
  for (const std::string& digest : std::set(image.digests.begin(), image.digests.end())) {
    status = pull({engine, "pull", absl::StrCat(spec::RepositoryOf(name), "@", digest)});
    if (!absl::IsInvalidArgument(status)) break;
  }
  return status;
}

}  // namespace

absl::StatusOr<Image> ProvideNamedImage(const disk::Container& container,
                                        const v1::Command& command, Puller pull) {
  const std::string &engine = container.engine(), &name = command.image();
  if (!command.image_digest().empty())
    return ProvideByDigest(engine, name, command.image_digest(), pull);
  if (const size_t at = name.find('@'); at != std::string::npos)
    return ProvideByDigest(engine, name, name.substr(at + 1), pull);

  std::optional<Inspected> found = InspectImage(engine, name);
  if (found && found->digests.empty()) return Accept(*found, found->id);
  // A registry may forget what it once gave.
  const fs::path memo = fs::path(container.pulled()) / Sha256Hex(name);
  absl::Status pulled;
  if (found && ReadFile(memo).value_or("") != found->id)
    pulled = CheckIsRegistrys(engine, name, *found, pull);
  const bool is_own = !pulled.ok();
  if (pulled.ok()) pulled = pull({engine, "pull", name});
  if (!pulled.ok() && !(found && absl::IsInvalidArgument(pulled))) return pulled;
  found = InspectImage(engine, name);
  if (!found) return absl::InternalError(engine + " pulled the image and does not list it");
  if (pulled.ok() && MakeFolders(container.pulled()).ok())
    ReplaceFile(memo, found->id).IgnoreError();
  // Of one that has several names, only a digest under this name is of use to another agent.
  const auto digest = std::ranges::find_if(found->digests, [&](const std::string& each) {
    return InspectImage(engine, absl::StrCat(spec::RepositoryOf(name), "@", each)).has_value();
  });
  ASSIGN_OR_RETURN(Image image,
                   Accept(*found, digest == found->digests.end() ? found->id : *digest));
  if (!pulled.ok()) {
    image.caveat =
        absl::StrCat("the job uses the agent's copy of ", name,
                     is_own ? ", which may have been built there; " : "; ", pulled.message());
  }
  return image;
}

absl::StatusOr<std::string> DigestOfImageFile(const v1::Command& command, const fs::path& memos) {
  const absl::StatusOr<Fd> file = OpenFile(command.image(), O_RDONLY | O_NONBLOCK);
  if (!file.ok()) return Invalid(file.status().message());
  struct stat info = {};
  if (fstat(file->get(), &info) != 0 || !S_ISREG(info.st_mode))
    return Invalid(command.image(), " is not a file");
  const std::string stamp = absl::StrCat(info.st_ino, " ", info.st_size, " ", info.st_ctim.tv_sec,
                                         ".", info.st_ctim.tv_nsec, " ");
  const fs::path memo = memos / ("image-" + Sha256Hex(command.image()).substr(0, 2));
  std::string digest(absl::StripPrefix(ReadFile(memo, 256).value_or(""), stamp));
  if (!spec::IsImageDigest(digest)) {
    Sha256 hash;
    RETURN_IF_ERROR(ReadChunks(file->get(), [&](absl::string_view bytes) {
      hash.Add(bytes);
      return absl::OkStatus();
    }));
    digest = "sha256:" + hash.Finish();
    ReplaceFile(memo, stamp + digest).IgnoreError();
  }
  if (command.image_digest().empty() || command.image_digest() == digest) return digest;
  return Invalid(command.image(), " is not the file that the job began with");
}

absl::StatusOr<Environment> VariablesOfImageFile(const std::string& file,
                                                 std::vector<std::string> launcher) {
  launcher.insert(launcher.end(), {kApptainer, "--silent", "exec", "--cleanenv", "--no-home",
                                   "--no-mount=cwd", "--pwd=/", file, "env", "-0"});
  ASSIGN_OR_RETURN(const ProcessOutput said,
                   RunProcess(launcher, CurrentEnvironment(), kEnginePatience));
  if (said.exit_code != 0) return Invalid("apptainer: ", LastWordsOf(said.err));
  Environment variables;
  for (const absl::string_view assignment : absl::StrSplit(said.out, '\0', absl::SkipEmpty()))
    variables.insert(absl::StrSplit(assignment, absl::MaxSplits('=', 1)));
  return variables;
}

}  // namespace benchlane::agent
