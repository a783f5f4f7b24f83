#include "tuner/check/check.hpp"

#include <algorithm>

#include "kernels/edges.hpp"
#include "support/random.hpp"
#include "tuner/measure/device_access.hpp"
#include "tuner/search/space.hpp"
#include "tuner/session/budget.hpp"
#include "tuner/session/family_selection.hpp"

namespace gemmsmith {
namespace {

std::vector<Problem> problems_for(const Kernel& kernel) {
  return thorough_problems(kernel, {.m = 64, .n = 64, .k = 64, .dtype = kernel.dtype()});
}

/// The starting point for this device that takes the most paths, such as a split K; or else any that is legal.
std::optional<Config> config_to_check(const Family& family, const Device& device, DataType dtype) {
  const auto paths_of = [&](const Config& config) {
    return problems_for(Kernel(family, config, device, dtype)).size();
  };
  std::optional<Config> best;
  std::size_t most_paths = 0;
  for (const Config& start : starts_for(family, device, dtype)) {
    if (const std::size_t paths = paths_of(start); paths > most_paths) {
      best = start;
      most_paths = paths;
    }
  }
  Random random(1);
  return best ? best : sample_config(family, random, [&](const Config& config) { return paths_of(config) > 0; });
}

/// A similar configuration that keeps a temporary in an image, if the family has any.
std::optional<Config> with_image(const Kernel& kernel) {
  const Family& family = kernel.family();
  const Filter uses_image = [&](const Config& config) {
    const Kernel other(family, config, kernel.device(), kernel.dtype());
    const auto is_image = [&](const Temporary& temporary) { return temporary.is_image.holds(other.scope()); };
    return std::ranges::any_of(family.temporaries, is_image) && !problems_for(other).empty();
  };
  Random random(1);
  return uses_image(kernel.config()) ? std::nullopt : mutate_config(family, kernel.config(), random, uses_image);
}

Outcome verified(const Kernel& kernel, bool checks_epilogue, WorkerClient& worker) {
  std::vector<Problem> problems = problems_for(kernel);
  if (checks_epilogue) problems.insert(problems.begin() + 1, with_other_epilogue(problems.front(), kernel.family()));
  Outcome outcome;
  for (const Problem& problem : problems) {
    outcome = worker.measure({kernel.config()}, problem, {.rounds = 0, .checks_inputs = true}).front();
    if (outcome.status == Status::ok) continue;
    outcome.failed_on = problem;
    break;
  }
  return outcome;
}

/// A row, and the kernel that will decide it unless it is unsupported.
struct Case {
  CheckRow row;
  std::optional<Kernel> kernel = {};
  std::shared_future<Outcome> build = {};
};

void add_cases(const Family& family, const Device& device, DataType dtype, std::vector<Case>& cases) {
  const auto reason = family_unsupported_reason(family, device, dtype);
  const std::optional<Config> config = reason ? std::nullopt : config_to_check(family, device, dtype);
  if (!config) {
    const Outcome outcome{Status::unsupported, reason.value_or("no configuration suits a small problem")};
    cases.push_back({{family.name, dtype, "", outcome}});
    return;
  }
  for (const std::optional<Config>& each : {config, with_image(Kernel(family, *config, device, dtype))}) {
    if (each) cases.push_back({{family.name, dtype, each->text, {}}, Kernel(family, *each, device, dtype)});
  }
}

}  // namespace

CheckResult check_device(const CheckOptions& options, const Catalog& catalog, Progress& progress) {
  DeviceAccess access({options.worker, options.device, options.timeout});
  access.families() = choose_families(catalog, options.families, access.inventory().backends, false);
  access.claim(progress);
  WorkerClient& worker = access.worker();
  const Device device = worker.device();
  CheckResult result{device, missing_feature(device), {}, {}};
  if (!result.device_fault) result.device_fault = worker.device_fault();
  if (!result.device_fault) result.clock_fault = worker.clock_fault();

  std::vector<Case> cases;
  for (const Family& family : access.families()) {
    for (const DataType dtype : options.dtypes.empty() ? family.dtypes : options.dtypes) {
      add_cases(family, device, dtype, cases);
    }
  }
  const std::unique_ptr<CompilePool> pool = access.compilers(options.jobs);
  for (Case& each : cases) {
    if (each.kernel) each.build = pool->submit(*each.kernel, problems_for(*each.kernel).front());
  }
  std::set<std::pair<std::string, Encoding>> with_epilogue;
  Budget done(std::nullopt, cases.size());
  for (Case& each : cases) {
    progress.show(
        {done.share_spent(), done.time_left(), fmt::format("{} in {}", each.row.family, name_of(each.row.dtype))});
    if (each.kernel) {
      const Outcome built = each.build.get();
      // An epilogue needs a build of its own, and is the same code for all types with one format of A.
      const bool is_first_alike = with_epilogue.emplace(each.row.family, info(each.row.dtype).a.encoding).second;
      each.row.outcome = built.status == Status::ok ? verified(*each.kernel, is_first_alike, worker) : built;
    }
    result.rows.push_back(each.row);
    done.count_measurement();
  }
  return result;
}

}  // namespace gemmsmith
