// Works out the few plans that serve every length of a layer. Like `make_plan`, it needs no device.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/resizer.hpp"
#include "support/error.hpp"

namespace gemmsmith {

/// Its table has an entry for each length.
inline constexpr std::int64_t kMaxLayerLength = 1 << 22;

struct LayerPlan {
  /// A plan for some of the lengths.
  struct Variant {
    Config config;
    LaunchPlan plan;  ///< for the shortest of them, with temporaries that hold any
    PlanResizer resizer;
    std::int64_t longest;
  };

  struct Entry {
    std::uint32_t variant;
    std::uint32_t first_value;  ///< of the variant's numbers, at this length
  };

  std::vector<Variant> variants;
  std::vector<Entry> entries;  ///< by length, less 1
  std::vector<std::int64_t> values;
  std::vector<std::int64_t> displaced;  ///< the lengths that do not get the selector's choice, to save a packed B
};

inline bool can_be_layer(const Range& range) {
  return range.longest() <= kMaxLayerLength && (range.has_one_rhs() || !range.problem.rhs_constant);
}

struct KernelSource {
  std::function<std::string_view(const Problem&)> choose;  ///< the text of a configuration
  std::function<Kernel(std::string_view)> bind;
  WeightStorage storage = WeightStorage::copied;
};

/// One of the chosen configurations cannot run one of its lengths.
class UnfitChoice : public Unsupported {
 public:
  UnfitChoice(Config unfit, const Unsupported& cause) : Unsupported(cause), config(std::move(unfit)) {}

  Config config;
};

/// For the lengths from 1 on. Where the choices need more than `max_packings` forms of a constant B, some lengths get
/// the choice for the nearest length that has a kept form, unless none of those can run them.
LayerPlan plan_layer(const Range& range, const std::optional<Layout>& layout, const KernelSource& source,
                     std::size_t max_packings);

}  // namespace gemmsmith
