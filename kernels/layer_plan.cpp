#include "kernels/layer_plan.hpp"

#include <algorithm>
#include <map>

#include "core/variables.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

/// A configuration, and the lengths that the selector chooses it for.
struct Chosen {
  Kernel kernel;
  Expression guard;
  std::vector<std::int64_t> lengths;  ///< sorted

  [[nodiscard]] std::int64_t distance_to(std::int64_t length) const {
    const auto above = std::ranges::lower_bound(lengths, length);
    return std::min(above != lengths.end() ? *above - length : INT64_MAX,
                    above != lengths.begin() ? length - *std::prev(above) : INT64_MAX);
  }
};

LaunchPlan plan_for(const Kernel& kernel, const Problem& problem, const std::optional<Layout>& layout,
                    WeightStorage storage) try {
  return make_plan(kernel, problem, layout, storage);
} catch (const Unsupported& cause) {
  throw UnfitChoice(kernel.config(), cause);
}

std::vector<Chosen> choices_for(const Range& range, const KernelSource& source) {
  std::vector<Chosen> choices;
  std::map<std::string_view, std::size_t> place_of;
  for (std::int64_t length = 1; length <= range.longest(); ++length) {
    const std::string_view text = source.choose(range.at(length));
    if (place_of.emplace(text, choices.size()).second) {
      const Kernel kernel = source.bind(text);
      choices.push_back({kernel, kernel.guard(), {}});
    }
    choices[place_of.at(text)].lengths.push_back(length);
  }
  return choices;
}

/// Those with the packings that serve the most octaves of lengths, since a length of 1 matters as much as all from 128
/// to 255.
std::vector<const Chosen*> with_widest_packings(const std::vector<Chosen>& choices, const Range& range,
                                                const std::optional<Layout>& layout, WeightStorage storage,
                                                std::size_t count) {
  struct Packing {
    double octaves = 0;
    std::vector<const Chosen*> choices;
  };
  std::map<std::string, Packing> packings;
  for (const Chosen& chosen : choices) {
    const std::string form =
        range.has_one_rhs() ? plan_for(chosen.kernel, range.at(chosen.lengths.front()), layout, storage).packing : "";
    Packing& packing = packings[form];
    packing.choices.push_back(&chosen);
    for (const std::int64_t length : chosen.lengths) packing.octaves += 1 / static_cast<double>(length);
  }
  std::vector<const Chosen*> kept;
  for (; count > 0 && !packings.empty(); --count) {
    const auto best = std::ranges::max_element(packings, {}, [](const auto& entry) { return entry.second.octaves; });
    std::ranges::copy(packings.extract(best).mapped().choices, std::back_inserter(kept));
  }
  return kept;
}

const Chosen* nearest_legal(const std::vector<const Chosen*>& kept, const Problem& problem, std::int64_t length) {
  const Scope scope = problem_scope(problem);
  const Chosen* nearest = nullptr;
  for (const Chosen* each : kept) {
    const bool is_nearer = nearest == nullptr || each->distance_to(length) < nearest->distance_to(length);
    if (is_nearer && each->guard.holds(scope)) nearest = each;
  }
  return nearest;
}

std::uint32_t variant_for(const Kernel& kernel, const Sizes& sizes, WeightStorage storage,
                          std::vector<LayerPlan::Variant>& variants) {
  const auto found = std::ranges::find_if(variants, [&](const LayerPlan::Variant& each) {
    return each.config.text == kernel.config().text && each.resizer.fits(sizes.scope());
  });
  const auto index = static_cast<std::uint32_t>(found - variants.begin());
  if (found == variants.end()) {
    LaunchPlan plan = plan_for(kernel, sizes.problem(), sizes.layout(), storage);
    PlanResizer resizer(kernel, plan, sizes.scope());
    variants.push_back({kernel.config(), std::move(plan), std::move(resizer), 0});
  }
  return index;
}

}  // namespace

LayerPlan plan_layer(const Range& range, const std::optional<Layout>& layout, const KernelSource& source,
                     std::size_t max_packings) {
  range.check();
  if (!can_be_layer(range)) {
    throw InputError("a layer's length is at most {}, and only m can vary unless rhs_constant is off", kMaxLayerLength);
  }
  if (max_packings == 0) throw InputError("max_packings must be at least 1");
  const std::vector<Chosen> choices = choices_for(range, source);
  const std::vector<const Chosen*> kept = with_widest_packings(choices, range, layout, source.storage, max_packings);

  LayerPlan layer;
  std::vector<const Chosen*> used(to_size(range.longest()));
  for (const Chosen& chosen : choices) {
    const bool is_kept = std::ranges::count(kept, &chosen) > 0;
    for (const std::int64_t length : chosen.lengths) {
      const Chosen* other = is_kept ? nullptr : nearest_legal(kept, range.at(length), length);
      used[to_size(length - 1)] = other != nullptr ? other : &chosen;
      if (other != nullptr) layer.displaced.push_back(length);
    }
  }
  std::ranges::sort(layer.displaced);

  Sizes sizes(range, layout);
  for (std::int64_t length = 1; const Chosen* chosen : used) {
    sizes.set_length(length);
    const std::uint32_t index = variant_for(chosen->kernel, sizes, source.storage, layer.variants);
    layer.entries.push_back({index, static_cast<std::uint32_t>(layer.values.size())});
    LayerPlan::Variant& variant = layer.variants[index];
    variant.resizer.evaluate(sizes.scope(), layer.values);
    variant.resizer.make_room(variant.plan, sizes.scope());
    variant.longest = length++;
  }
  // This checks the layout, and the limits on sizes, where they are hardest to meet.
  for (const LayerPlan::Variant& variant : layer.variants) {
    plan_for(used[to_size(variant.longest - 1)]->kernel, range.at(variant.longest), layout, source.storage);
  }
  return layer;
}

}  // namespace gemmsmith
