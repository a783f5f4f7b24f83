// Proposes configurations of one family. Whether a proposal is any use is for the caller to say.
#pragma once

#include <functional>
#include <optional>

#include "core/family.hpp"
#include "support/random.hpp"

namespace gemmsmith {

using Filter = std::function<bool(const Config&)>;

/// A uniformly random configuration that passes, unless those are too rare to find.
std::optional<Config> sample_config(const Family& family, Random& random, const Filter& passes);

/// A configuration that passes and differs from `parent` in a few parameters, mostly by one step in their lists.
std::optional<Config> mutate_config(const Family& family, const Config& parent, Random& random, const Filter& passes);

/// Every configuration that passes. It takes a step for each combination of values.
std::vector<Config> enumerate_configs(const Family& family, const Filter& passes);

}  // namespace gemmsmith
