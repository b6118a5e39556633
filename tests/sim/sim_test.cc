// BENCHLANE_SIM_SEEDS says how many seeds to run, and BENCHLANE_SIM_FIRST_SEED where to begin.

#include <unistd.h>

#include <csignal>
#include <iostream>

#include "absl/strings/numbers.h"
#include "tests/sim/simulation.h"
#include "tests/support/testing.h"

namespace benchlane::sim {
namespace {

constexpr uint64_t kDefaultSeeds = 100;

uint64_t NumberFromEnvironment(const char* name, uint64_t otherwise) {
  const std::string text = GetEnv(name);
  uint64_t number = otherwise;
  EXPECT_TRUE(text.empty() || absl::SimpleAtoi(text, &number)) << name << " is no number";
  return number;
}

std::string& SeedLine() {
  static std::string line;
  return line;
}

Verdict SimulateInMemory(uint64_t seed, Tally& tally) {
  // A broken invariant aborts, and must name its seed too.
  SeedLine() = absl::StrCat("BENCHLANE_SIM_FIRST_SEED=", seed, " BENCHLANE_SIM_SEEDS=1\n");
  std::signal(SIGABRT, [](int) {
    std::ignore = write(STDERR_FILENO, SeedLine().data(), SeedLine().size());
  });
  const fs::path root = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : fs::temp_directory_path();
  std::string folder = root / "benchlane-sim-XXXXXX";
  CHECK(mkdtemp(folder.data()) != nullptr);
  return Simulate(seed, folder, tally);
}

TEST(Simulation, KeepsEveryPromiseThroughEveryKindOfFault) {
  const uint64_t first = NumberFromEnvironment("BENCHLANE_SIM_FIRST_SEED", 1);
  const uint64_t seeds = NumberFromEnvironment("BENCHLANE_SIM_SEEDS", kDefaultSeeds);
  Tally tally;
  for (uint64_t seed = first; seed < first + seeds; ++seed) {
    const Verdict verdict = SimulateInMemory(seed, tally);
    ASSERT_TRUE(verdict.broken.empty() && !HasFailure()) << SeedLine() << verdict.broken;
  }
  if (seeds != kDefaultSeeds) {
    for (const auto& [name, count] : tally) std::cout << count << "\t" << name << "\n";
  }
  if (seeds < kDefaultSeeds) return;
  for (const char* name :
       {// The network.
        "call delayed", "request dropped", "request doubled", "reply dropped", "report dropped",
        "report doubled", "answer delayed", "answer dropped", "answer doubled", "stream broken",
        "stream superseded", "short partition", "long partition", "lost to the lease",
        "late result",
        // The server.
        "server restart", "clock jump", "writes fail", "submit not written", "result not written",
        "cancel", "run cancelled", "drain", "removal", "lost to a removal",
        // The agents.
        "agent restart", "reboot", "lost to a reboot", "supervisor killed",
        "lost with its supervisor", "stuck survivor", "refused: a process survives",
        "workspace evicted", "workspace vanished", "workspace missed",
        "missing workspace told late", "task folder deleted",
        "refused: the agent no longer has its files", "one device on two agents",
        // The work.
        "run failed", "run timed out", "stage failed", "large log", "several devices",
        "exclusive case succeeded", "out of lanes", "succeeded after measuring on another lane",
        "several nodes", "failed by another node", "set aside", "disturbed result",
        // Duets.
        "duet of three", "side lost with another", "side stopped by another",
        "duet succeeded after half a pair",
        // Images.
        "agent without an engine", "image file", "tag moved", "pulls of one job differ",
        "clock set back between two pulls", "pull by digest", "pull failed", "pull lost",
        "image on several nodes", "duet in an image", "service in an image",
        // Services and loads.
        "load succeeded", "service died", "large service log", "service lost after some points",
        "service on several nodes succeeded", "service fell after its first node"}) {
    EXPECT_GT(tally[name], 0) << "no seed reached: " << name;
  }
}

TEST(Simulation, GoesTheSameWayForTheSameSeed) {
  Tally first;
  Tally second;
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    EXPECT_EQ(SimulateInMemory(seed, first).fingerprint,
              SimulateInMemory(seed, second).fingerprint);
  }
  EXPECT_EQ(first, second);
  EXPECT_NE(SimulateInMemory(1, first).fingerprint, SimulateInMemory(2, first).fingerprint);
}

}  // namespace
}  // namespace benchlane::sim
