// Random traces, against a reference that looks at every microsecond.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "lib/trace/span_sorter.h"
#include "tests/lib/trace/tracing.h"

namespace benchlane::trace {
namespace {

constexpr int kHorizon = 400;

struct Drawn {
  // An index into kDrawnKinds.
  int kind, start, length;
};

constexpr std::pair<const char*, const char*> kDrawnKinds[] = {
    {"kernel", "gemm{}"}, {"kernel", "ncclKernel"}, {"gpu_memcpy", "Memcpy"}};

std::vector<Drawn> Draw(std::mt19937& random, int count) {
  std::vector<Drawn> drawn(count);
  for (Drawn& one : drawn)
    one = {int(random() % 3), int(1 + random() % 300), int(1 + random() % 40)};
  drawn[0].kind = 0;
  return drawn;
}

std::vector<std::string> DrawnEvents(const std::vector<Drawn>& drawn) {
  std::vector<std::string> events;
  for (const Drawn& one : drawn) {
    const auto& [cat, name] = kDrawnKinds[one.kind];
    events.push_back(
        Timed(cat, name, one.start, one.length, R"("dims": [[1, 2], []], "s": "}\"")"));
  }
  return events;
}

void ExpectAsReference(const std::vector<Drawn>& drawn, const v1::Timeline& timeline) {
  std::map<int, std::set<int>> running;
  for (const Drawn& one : drawn) {
    for (int t = one.start; t < one.start + one.length; ++t) running[t].insert(one.kind);
  }
  const auto time_when = [&](auto condition) {
    return 1000 * std::ranges::count_if(running, [&](const auto& instant) {
             const std::set<int>& kinds = instant.second;
             return condition(kinds.contains(0), kinds.contains(1), kinds.contains(2));
           });
  };
  EXPECT_EQ(timeline.total_ns(), 1000 * (running.rbegin()->first + 1 - running.begin()->first));
  EXPECT_EQ(timeline.busy_ns(), 1000 * running.size());
  EXPECT_EQ(timeline.compute_ns(), time_when([](bool c, bool, bool) { return c; }));
  EXPECT_EQ(timeline.communication_ns(), time_when([](bool, bool n, bool) { return n; }));
  EXPECT_EQ(timeline.memory_ns(), time_when([](bool, bool, bool m) { return m; }));
  EXPECT_EQ(timeline.overlap_ns(), time_when([](bool c, bool n, bool) { return c && n; }));
  EXPECT_EQ(timeline.exposed_memory_ns(), time_when([](bool c, bool n, bool) { return !c && !n; }));
  int longest_gap = 0, previous = running.begin()->first;
  for (const auto& [t, kinds] : running)
    longest_gap = std::max(longest_gap, t - std::exchange(previous, t) - 1);
  EXPECT_EQ(timeline.gaps().empty() ? 0 : timeline.gaps(0).length_ns(), 1000 * longest_gap);
}

TEST(TraceProperty, AnyTimelineInAnyChunksMatchesTheReference) {
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::vector<Drawn> drawn = Draw(random, 1 + seed % 60);
    const auto source = Pieces(Kineto(DrawnEvents(drawn)), 1 + random() % 300);
    ExpectAsReference(drawn, Must(ReadTrace(source)).all());
  }
}

TEST(TraceProperty, ACutAnywhereKeepsExactlyTheWholeEvents) {
  std::mt19937 random(1);
  const std::vector<Drawn> drawn = Draw(random, 6);
  const std::vector<std::string> events = DrawnEvents(drawn);
  const std::string text = Kineto(events);
  for (size_t size = text.find(events[0]) + events[0].size(); size < text.size(); ++size) {
    SCOPED_TRACE(size);
    std::vector<Drawn> whole;
    for (size_t i = 0; i < events.size(); ++i) {
      if (text.find(events[i]) + events[i].size() <= size) whole.push_back(drawn[i]);
    }
    const v1::Profile profile = Analysed(text.substr(0, size));
    ExpectAsReference(whole, profile.all());
    EXPECT_EQ(profile.cut_short(), size <= text.rfind(']'));
    EXPECT_LE(profile.skipped(), 1);
  }
}

TEST(TraceProperty, AStrayByteInOneEventCostsNoOtherInAnyChunks) {
  for (int seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const std::vector<Drawn> drawn = Draw(random, 40);
    std::vector<std::string> events = DrawnEvents(drawn);
    std::string victim = Timed("cpu_op", "aten::mm", 5, 5, R"("dims": [[1], []], "s": "x")");
    victim.insert(random() % victim.size(), 1, "\"\\{}[],:\n\0x"[random() % 11]);
    events.insert(events.begin() + 25 + random() % 16, victim);
    SCOPED_TRACE(victim);
    const v1::Profile profile = Analysed(Kineto(events));
    ExpectAsReference(drawn, profile.all());
    EXPECT_EQ(Must(ReadTrace(Pieces(Kineto(events), 1 + random() % 99))).DebugString(),
              profile.DebugString());
  }
}

TEST(TraceProperty, EachInstantBelongsToTheOperatorThatStartedLast) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::vector<Drawn> drawn = Draw(random, 50);
    std::vector<std::string> events;
    events.reserve(drawn.size());
    for (const Drawn& one : drawn) {
      events.push_back(Timed("cpu_op", absl::StrCat(one.kind), one.start, one.length));
    }
    std::ranges::stable_sort(drawn, {},
                             [](const Drawn& d) { return std::pair(d.start, -d.length); });
    std::vector<int> owner(kHorizon, -1);
    for (const Drawn& one : drawn) std::fill_n(owner.begin() + one.start, one.length, one.kind);
    const v1::Profile profile = Analysed(Kineto(events));
    ASSERT_EQ(profile.operators_size(), 3);
    for (const v1::KernelTime& time : profile.operators()) {
      EXPECT_EQ(time.total_ns(), 1000 * std::ranges::count(owner, time.name()[0] - '0')) << seed;
    }
  }
}

TEST(TraceProperty, SpansComeBackInOrderFromTheTemporaryFile) {
  std::mt19937 random(7);
  for (const size_t batch : {1, 7, 2500, 5000, 9000}) {
    SpanSorter sorter(batch);
    std::vector<std::tuple<int64_t, int64_t, uint32_t>> added, drained;
    for (uint32_t i = 0; i < 5000; ++i) {
      const Span span{
          .start = int64_t(random() % 50), .end = int64_t(50 + random() % 5), .label = i};
      sorter.Add(span);
      added.emplace_back(span.start, -span.end, i);
    }
    ASSERT_OK(sorter.Drain([&](const Span& s) { drained.emplace_back(s.start, -s.end, s.label); }));
    std::ranges::sort(added);
    EXPECT_EQ(drained, added) << batch;
  }
}

}  // namespace
}  // namespace benchlane::trace
