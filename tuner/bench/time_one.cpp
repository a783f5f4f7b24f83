#include "tuner/bench/time_one.hpp"

#include "kernels/edges.hpp"
#include "tuner/bench/bench.hpp"
#include "tuner/measure/device_access.hpp"

namespace gemmsmith {

TimeResult time_one(const Config& config, const Problem& problem, const TimeOptions& options, const Catalog& catalog,
                    Progress& progress) {
  const Family& family = catalog.at(config.family);
  DeviceAccess access({options.worker, options.device, options.timeout});
  access.families() = {family};
  access.claim(progress);
  WorkerClient& worker = access.worker();
  worker.ask_for_quickest_context();

  Sampling sampling = kBenchSampling;
  sampling.method = worker.usable_method(options.method.or_else({}), progress);
  TimeResult result{worker.device(), sampling.method, worker.measure({config}, problem, sampling).front()};
  if (result.outcome.status == Status::ok && family.is_tunable()) {
    const Kernel kernel(family, config, result.device, problem.dtype);
    if (Outcome check = worker.verify(config, thorough_problems(kernel, problem)); check.has_failed()) {
      result.outcome = check;
    }
  }
  return result;
}

}  // namespace gemmsmith
