#include "heuristics/timings/timings.hpp"

#include <algorithm>

namespace gemmsmith {

Attempt attempt_from(const Outcome& outcome, std::size_t shape, std::size_t config, std::size_t comparison) {
  Attempt attempt{shape, config, outcome.status, outcome.time_us()};
  attempt.private_bytes = outcome.private_bytes;
  if (comparison == 0 || outcome.status != Status::ok) return attempt;
  attempt.comparison = comparison;
  attempt.fastest_us = static_cast<float>(std::ranges::min(outcome.samples_us));
  return attempt;
}

const Family* baseline_of(const std::vector<const Family*>& families) {
  std::vector<const Family*> baselines;
  std::vector<const Family*> tuned;
  for (const Family* family : families) (family->role == Role::baseline ? baselines : tuned).push_back(family);
  return baseline_for(tuned, baselines);
}

const Family* Timings::baseline() const {
  std::vector<const Family*> all;
  for (const auto& [name, family] : families) all.push_back(&family);
  return baseline_of(all);
}

Timings Timings::with_configs(const std::vector<std::size_t>& kept) const {
  Timings part{device, dtype, families, shapes, {}, {}, method, unmeasured_shapes, ranges, checked};
  std::vector<std::optional<std::size_t>> place(configs.size());
  for (const std::size_t config : kept) {
    place[config] = part.configs.size();
    part.configs.push_back(configs[config]);
  }
  for (const Attempt& attempt : attempts) {
    if (const auto config = place[attempt.config]) part.attempts.emplace_back(attempt).config = *config;
  }
  return part;
}

Timings Timings::with_families(const std::vector<std::string>& names) const {
  Timings part = *this;
  std::erase_if(part.attempts, [&](const Attempt& attempt) {
    return attempt.status == Status::ok && !is_baseline(attempt.config) &&
           std::ranges::count(names, configs[attempt.config].family) == 0;
  });
  std::set<std::size_t> tried;
  for (const Attempt& attempt : part.attempts) tried.insert(attempt.config);
  part = part.with_configs({tried.begin(), tried.end()});
  std::erase_if(part.families,
                [&](const auto& entry) { return std::ranges::count(part.configs, entry.first, &Config::family) == 0; });
  return part;
}

std::set<std::string> device_names(const std::vector<Timings>& all) {
  std::set<std::string> names;
  for (const Timings& timings : all) names.insert(timings.device.name);
  return names;
}

std::string stored_name(const Device& asked, const std::vector<Timings>& all) {
  std::set<std::string> fitting;
  for (const Timings& timings : all) {
    const Device& stored = timings.device;
    if (stored.name == asked.name) return asked.name;
    if (stored.name == asked.reported_name || stored.reported_name == asked.name) fitting.insert(stored.name);
  }
  return fitting.size() == 1 ? *fitting.begin() : asked.name;
}

}  // namespace gemmsmith
