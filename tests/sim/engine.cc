#include "tests/sim/engine.h"

#include "lib/base/hash.h"

namespace benchlane::sim {

void Engine::Admit(const std::string& token, const v1::TaskSpec& spec) {
  const v1::Command& command = spec.command();
  const bool is_file = spec::IsImageFile(command.image());
  world_.Require(is_file ? names_.contains("apptainer")
                         : names_.contains("docker") || names_.contains("podman"),
                 "task ", token, " is on an agent with no engine for its image");
  if (is_file) world_.Reach("image file");
  if (!Pulls(spec)) {
    world_.Require(pulled_.contains(ImageOf(spec)), "task ", token,
                   " started before its agent had pulled its image");
    if (spec.has_duet()) world_.Reach("duet in an image");
    if (command.has_service()) world_.Reach("service in an image");
    if (spec.nodes() > 1) world_.Reach("image on several nodes");
  } else if (command.image_digest().empty()) {
    return;
  }
  ImageTruth& image = world_.images[ImageOf(spec)];
  world_.Require(image.pulled.contains(command.image_digest()), "task ", token,
                 " has a digest that no pull of its job gave");
  if (image.used.empty()) image.used = command.image_digest();
  world_.Require(image.used == command.image_digest(), "task ", token,
                 " has another digest than the earlier ones of job ", spec.job_id());
}

std::string Engine::Pull(const v1::TaskSpec& spec) {
  const std::string& name = spec.command().image();
  pulled_.insert(ImageOf(spec));
  if (!spec.command().image_digest().empty()) {
    world_.Reach("pull by digest");
    return spec.command().image_digest();
  }
  int& release = world_.releases[name];
  if (!spec::IsImageFile(name) && world_.Happens("tag moved", 2)) ++release;
  std::string digest = "sha256:" + Sha256Hex(absl::StrCat(name, " ", release));
  std::set<std::string>& pulled = world_.images[ImageOf(spec)].pulled;
  if (pulled.insert(digest).second && pulled.size() > 1) {
    world_.Reach("pulls of one job differ");
    if (world_.Happens("clock set back between two pulls", 2)) world_.wall_clock_ms -= 3'600'000;
  }
  return digest;
}

}  // namespace benchlane::sim
