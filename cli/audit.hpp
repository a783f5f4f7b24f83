// The part of `audit` that `run` shares.
#pragma once

#include "support/json.hpp"
#include "tuner/bench/audit.hpp"

namespace gemmsmith::cli {

/// Their scores, and the worst of them.
Json audited_shapes_to_json(const std::vector<AuditedShape>& shapes);

}  // namespace gemmsmith::cli
