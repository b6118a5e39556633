#include "lib/verdict/parity.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "lib/base/text.h"

namespace benchlane::verdict {
namespace {

// The fewest digits that read back as `value`, so that two different values never look alike.
std::string RoundTripDigits(double value) {
  if (std::isnan(value)) return "NaN";
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

// An infinity agrees only with itself, whatever the tolerance, and NaN with nothing.
bool ValuesAgree(double baseline, double variant, const v1::ParityRule& rule) {
  if (!std::isfinite(baseline) || !std::isfinite(variant)) return baseline == variant;
  return std::abs(variant - baseline) <= rule.atol() + rule.rtol() * std::abs(baseline);
}

// The first step at which the values disagree, or that only one side has.
std::optional<size_t> FirstDivergence(const Steps& baseline, const Steps& variant,
                                      const v1::ParityRule& rule) {
  const size_t shared = std::min(baseline.size(), variant.size());
  for (size_t step = 0; step < shared; ++step) {
    if (!ValuesAgree(baseline[step], variant[step], rule)) return step;
  }
  if (baseline.size() != variant.size()) return shared;
  return std::nullopt;
}

// A NaN that comes back at the same step is a fault, but a deterministic one. A repeat with no
// values says nothing either way.
std::optional<bool> RepeatsAgree(const std::vector<Steps>& repeats, const v1::ParityRule& rule) {
  const auto agree = [&](double a, double b) {
    return ValuesAgree(a, b, rule) || (std::isnan(a) && std::isnan(b));
  };
  const Steps* first = nullptr;
  std::optional<bool> all_agree;
  for (const Steps& steps : repeats) {
    if (steps.empty()) continue;
    if (first == nullptr) {
      first = &steps;
      continue;
    }
    if (!std::equal(first->begin(), first->end(), steps.begin(), steps.end(), agree)) return false;
    all_agree = true;
  }
  return all_agree;
}

void TrackLargestError(const Steps& baseline, const Steps& variant, Parity& parity) {
  for (size_t step = 0; step < std::min(baseline.size(), variant.size()); ++step) {
    if (!std::isfinite(baseline[step]) || !std::isfinite(variant[step])) continue;
    const double error = std::abs(variant[step] - baseline[step]);
    if (parity.max_error && error <= *parity.max_error) continue;
    parity.max_error = error;
    parity.max_error_step = step;
  }
}

std::string WhichRepeat(size_t repeat, size_t repeats) {
  return repeats > 1 ? absl::StrCat(" in repeat ", repeat + 1, " of ", repeats) : "";
}

// Which side has no values, or "" if both have some in every repeat.
std::string DescribeEmptySide(const std::vector<Steps>& baseline,
                              const std::vector<Steps>& variant) {
  const auto describe = [](bool no_baseline, bool no_variant) -> std::string {
    if (no_baseline && no_variant) return "neither side has any values";
    if (no_baseline) return "the baseline has no values";
    return no_variant ? "the variant has no values" : "";
  };
  const size_t pairs = std::min(baseline.size(), variant.size());
  for (size_t i = 0; i < pairs; ++i) {
    const std::string text = describe(baseline[i].empty(), variant[i].empty());
    if (!text.empty()) return text + WhichRepeat(i, pairs);
  }
  return describe(baseline.empty(), variant.empty());
}

// Fills in the step and its values, and says what happened there.
std::string RecordDivergence(const Steps& baseline, const Steps& variant, size_t step,
                             const std::string& repeat, Parity& parity) {
  parity.first_step = step;
  if (step >= std::min(baseline.size(), variant.size())) {
    return absl::StrCat("the lengths differ", repeat, ": the baseline has ",
                        Count(baseline.size(), "step"), " and the variant ", variant.size());
  }
  parity.baseline = baseline[step];
  parity.variant = variant[step];
  const bool has_nan = std::isnan(baseline[step]) || std::isnan(variant[step]);
  return absl::StrCat(has_nan ? "NaN" : "diverged", " at step ", step, repeat, ": baseline ",
                      RoundTripDigits(baseline[step]), ", variant ",
                      RoundTripDigits(variant[step]));
}

std::string DescribeMatch(const std::vector<Steps>& baseline, bool exact) {
  int64_t steps = 0;
  int64_t infinite = 0;
  for (const Steps& repeat : baseline) {
    steps += repeat.size();
    infinite += std::count_if(repeat.begin(), repeat.end(), [](double x) { return std::isinf(x); });
  }
  std::string text =
      absl::StrCat(exact ? "equal" : "within the tolerance", " at ", Count(steps, "step"));
  if (baseline.size() > 1) absl::StrAppend(&text, " over ", baseline.size(), " repeats");
  if (infinite > 0) absl::StrAppend(&text, ", ", infinite, " of them infinite");
  return text;
}

}  // namespace

Parity CheckParity(const std::vector<Steps>& baseline, const std::vector<Steps>& variant,
                   const v1::ParityRule& rule) {
  Parity parity;
  const size_t pairs = std::min(baseline.size(), variant.size());
  std::optional<size_t> earliest;
  size_t repeat = 0;
  for (size_t i = 0; i < pairs; ++i) {
    if (baseline[i].empty() || variant[i].empty()) continue;
    TrackLargestError(baseline[i], variant[i], parity);
    const std::optional<size_t> step = FirstDivergence(baseline[i], variant[i], rule);
    if (step && (!earliest || *step < *earliest)) {
      earliest = step;
      repeat = i;
    }
  }

  const auto say = [&](const std::string& clause) {
    absl::StrAppend(&parity.message, parity.message.empty() ? "" : "; ", clause);
  };
  parity.message = DescribeEmptySide(baseline, variant);
  if (earliest) {
    say(RecordDivergence(baseline[repeat], variant[repeat], *earliest, WhichRepeat(repeat, pairs),
                         parity));
  }
  if (pairs > 0 && baseline.size() != variant.size()) {
    say(absl::StrCat("the baseline has ", Count(baseline.size(), "repeat"), " and the variant ",
                     variant.size()));
  }
  parity.match = parity.message.empty();
  const double error = parity.max_error.value_or(0);
  if (parity.match) say(DescribeMatch(baseline, /*exact=*/error == 0));
  if (error > 0) {
    say(absl::StrCat("the largest error is ", error, ", at step ",
                     parity.max_error_step.value_or(0)));
  }
  parity.deterministic = RepeatsAgree(baseline, rule);
  if (!parity.deterministic.value_or(true)) {
    say("the baseline differs from its own repeats, so the model is not deterministic");
  }
  return parity;
}

}  // namespace benchlane::verdict
